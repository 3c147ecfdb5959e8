import { randomUUID } from 'node:crypto';
import { type Bus, reachedNoOne } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Problem } from '#client/problem';
import type { Queryable } from '#database/statement';
import { Callables } from '#documents/callables';
import { describeFinding } from '#documents/domain/finding';
import { describeBytes } from '#documents/domain/limits';
import { messageOf } from '#documents/domain/wording';
import { ExpressionError, type Scope } from '#expression/compile';
import { type Json, type JsonObject, stringifyJson } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import { NOT_SENT, type Outcome, refused } from '#plugin/outcome';
import { DataReader, DataView, type Viewer } from './data-view.js';
import { answerOf, answerWith, type MethodAnswer, type MethodRequest } from './domain/call.js';
import { compileModel, type Method, methodFault, type Model } from './domain/compile-model.js';
import type { ModelDocument } from './domain/model.js';
import { recordWrite } from './domain/record.js';

export interface FoundMethod extends Method {
  modelId: string;
  /** `model.method`, for messages. */
  label: string;
}

export interface Invocation extends Pick<
  MethodRequest,
  'idempotencyKey' | 'origin' | 'traceparent' | 'timeoutMs' | 'fence'
> {
  principal: string;
  inputs: Json;
  self: JsonObject;
  run: JsonObject | null;
  /** Null for a question, which writes nothing. */
  author: MethodRequest['author'];
  now: () => number;
  /** Awaited before anything leaves for the outside. */
  beforeSending?(): Promise<void>;
}

export type Question = { model: string; method: string } & Pick<
  Invocation,
  'principal' | 'inputs' | 'origin' | 'timeoutMs'
> &
  Partial<Pick<Invocation, 'self' | 'run' | 'now'>>;

/** The outcome of a call whose sink host died or fell silent. */
export const HOST_LOST = 'sink_lost';
export const DEFAULT_TIMEOUT_MS = 60_000;
const REQUEST_BYTES = 6_500_000;

/** Calls models' methods from a worker. Expressions are worked out here, and the sink host does what reaches outside. */
export class Methods {
  readonly #reader: DataReader;
  readonly #models: Callables<Model>;

  constructor(
    database: Queryable,
    private readonly bus: Bus,
    catalog: Catalog,
  ) {
    this.#reader = new DataReader(database);
    this.#models = new Callables(database, 'models', (document: ModelDocument) =>
      compileModel(catalog, document),
    );
  }

  /** As it is now. Throws a `Problem` if the principal cannot call it. */
  async find(principal: string, model: string, method: string, repeats = false): Promise<FoundMethod> {
    const { id, compiled } = await this.#models.find(principal, model);
    const fault = methodFault(compiled, { model, method, repeats });
    if (fault) throw new Problem(422, fault.code, fault.message);
    return { ...compiled.methods.get(method)!, modelId: id, label: `${model}.${method}` };
  }

  view(viewer: Viewer): DataView {
    return new DataView(this.#reader, viewer);
  }

  /** Throws only if Pawl's own database fails, or `beforeSending` does. */
  async call(method: FoundMethod, invocation: Invocation): Promise<MethodAnswer> {
    const { self, run, idempotencyKey } = invocation;
    const inputs = method.readInputs(invocation.inputs);
    if (typeof inputs === 'string') return answerOf(refused('invalid_inputs', `${method.label}: ${inputs}`));
    const scope = { inputs, self, run, idempotencyKey };
    const plan = await this.view(invocation).evaluate(method.plan, scope).catch(failureOf);
    if ('status' in plan) return answerOf(plan);
    const answer =
      plan.kind === 'value'
        ? { ...answerWith(plan.value), tookEffect: undefined }
        : await this.#send(plan, method, invocation);
    if (!invocation.author) return { ...answer, writes: [] };
    if (answer.outcome.status !== 'delivered' || method.writes.length === 0) return answer;
    const written = await this.withWrites(method, answer, this.view(invocation), scope);
    return plan.kind === 'value' ? written : { ...written, tookEffect: true };
  }

  /** Calls a method for its answer alone. Each question has a key of its own, so that no destination answers from memory. */
  async ask({ model, method, ...question }: Question): Promise<MethodAnswer> {
    const found = await this.find(question.principal, model, method, true).catch(failureOf);
    if ('status' in found) return answerOf(found);
    return this.call(found, {
      self: {},
      run: null,
      now: Date.now,
      ...question,
      author: null,
      fence: null,
      idempotencyKey: randomUUID(),
    });
  }

  /** Adds the method's `writes` to the answer. Those before one that fails stay, unless the method rolls back. */
  async withWrites(
    method: FoundMethod,
    answer: MethodAnswer,
    view: DataView,
    scope: Scope,
  ): Promise<MethodAnswer> {
    const writes = [...answer.writes];
    for (const writeOf of method.writes) {
      const given = await view.evaluate(writeOf, { ...scope, output: answer.output }).catch(failureOf);
      const write =
        'status' in given ? given : recordWrite(method.modelId, given.name, given.attributes ?? null);
      if (typeof write !== 'string' && !('status' in write)) writes.push(write);
      else {
        const outcome =
          typeof write === 'string' ? refused('invalid_record', `${method.label} writes: ${write}`) : write;
        return { outcome, output: null, writes: method.rollsBack ? [] : writes };
      }
    }
    return { ...answer, writes };
  }

  async #send(
    action: MethodRequest['action'],
    method: FoundMethod,
    invocation: Invocation,
  ): Promise<MethodAnswer> {
    const { idempotencyKey, origin, traceparent, timeoutMs, fence } = invocation;
    const author = method.rollsBack ? null : invocation.author;
    const request: MethodRequest = {
      action,
      modelId: method.modelId,
      idempotencyKey,
      origin,
      traceparent,
      timeoutMs,
      fence,
      author,
    };
    const body = Buffer.from(stringifyJson(request));
    if (body.length > REQUEST_BYTES) {
      return answerOf(
        refused(
          'row_too_large',
          `${method.label}: the request is larger than ${describeBytes(REQUEST_BYTES)}`,
        ),
      );
    }
    await invocation.beforeSending?.();
    if (!this.bus.connected) return answerOf(NOT_SENT);
    try {
      return await this.bus.askWhileAlive<MethodAnswer>(subjects.sinkMethod, body);
    } catch (error) {
      // The host answers with a problem only before it has started.
      if (reachedNoOne(error) || error instanceof Problem) return answerOf(NOT_SENT);
      const message = `The call may or may not have happened: the sink service did not answer (${messageOf(error)}).`;
      return answerOf({ status: 'uncertain', error: { code: HOST_LOST, message }, outage: true });
    }
  }
}

/** The outcome for an expression that failed, or for something that may not be used. Anything else is thrown on. */
export function failureOf(error: unknown): Outcome {
  if (error instanceof ExpressionError) return refused(error.code, describeFinding(error));
  if (error instanceof Problem && error.status < 500) return refused(error.code, error.message);
  throw error;
}
