import { JetStreamApiError } from '@nats-io/jetstream';
import { QueryRunnerAlreadyReleasedError } from 'typeorm';
import { expect, it } from 'vitest';
import { asProblem } from './as-problem.js';

const fromNats = (code, err_code, description) => new JetStreamApiError({ code, err_code, description });

it.each([
  [new Error('Client has encountered a connection error and is not queryable'), 503],
  [new QueryRunnerAlreadyReleasedError(), 503],
  [fromNats(400, 10_005, 'no suitable peers for placement'), 503],
  [fromNats(400, 10_003, 'bad request'), 500],
  [new TypeError('x is not a function'), 500],
])('answers %s with %i', (error, status) => {
  expect(asProblem(error, { error: () => {} }).status).toBe(status);
});
