import { durationSchema } from '#documents/domain/duration';
import { closedObject, documentSchema, nameSchema, variableSchema } from '#documents/domain/schema';
import type { Json, JsonObject } from '#expression/json';

export type Condition = 'succeeded' | 'failed' | 'always';

export type TaskDocument = {
  modelName?: string;
  method?: string;
  workflow?: string;
  approval?: { prompt?: string; timeout?: string } | null;
  inputs?: Json;
  idempotencyKey?: string;
};

export type StepDocument = {
  name: string;
  task: TaskDocument;
  depends?: (string | { step: string; on?: Condition })[];
  guard?: string | boolean;
  forEach?: { item: string; in: Json };
  concurrency?: number;
  retry?: { maxAttempts?: number; base?: string; cap?: string };
  timeout?: string;
  allowFailure?: boolean;
  idempotencyKey?: string;
};

export type WorkflowDocument = { kind: 'workflow'; name: string; inputs?: JsonObject; steps: StepDocument[] };

export const MOST_ITERATIONS = 100_000;
export const DEEPEST_NESTING = 16;

const idempotencyKey = { type: 'string', minLength: 1, description: 'Holds across runs.' };

const task = closedObject({
  modelName: nameSchema,
  method: nameSchema,
  workflow: { ...nameSchema, description: 'Runs this workflow, nested.' },
  approval: {
    ...closedObject({ prompt: { type: 'string' }, timeout: durationSchema }),
    type: ['object', 'null'],
    description: 'Waits for a person.',
  },
  inputs: { type: ['object', 'string'], description: "The run's inputs by default." },
  idempotencyKey,
});

const dependency = {
  ...closedObject({ step: nameSchema, on: { enum: ['succeeded', 'failed', 'always'] } }, ['step']),
  type: ['string', 'object'],
};

const step = closedObject(
  {
    name: nameSchema,
    description: { type: 'string' },
    task,
    depends: { type: 'array', items: dependency, description: 'The steps that it waits for, and may read.' },
    guard: {
      type: ['string', 'boolean'],
      description: 'If it is truthy, the work is done and the step is skipped.',
    },
    forEach: {
      ...closedObject({ item: variableSchema, in: { type: ['string', 'array'] } }, ['item', 'in']),
      description: 'One iteration for each element of a list.',
    },
    concurrency: {
      type: 'integer',
      minimum: 1,
      maximum: 1000,
      description: 'Iterations at once. 16 by default.',
    },
    retry: closedObject({
      maxAttempts: { type: 'integer', minimum: 1, maximum: 1000, description: '3 by default.' },
      base: { ...durationSchema, description: 'The first delay, which then doubles. 1s by default.' },
      cap: { ...durationSchema, description: 'The longest delay. 1m by default.' },
    }),
    timeout: { ...durationSchema, description: 'For each attempt. 60s for a method by default.' },
    allowFailure: { type: 'boolean', description: 'Its failure does not fail the run.' },
    idempotencyKey,
  },
  ['name', 'task'],
);

export const workflowSchema = documentSchema(
  'workflow',
  {
    inputs: { type: 'object', description: 'A JSON Schema.' },
    steps: { type: 'array', items: step, minItems: 1, maxItems: 1000 },
  },
  ['steps'],
);
