import type { ConnectionClients } from '#connections/clients';
import type { ConnectionClient } from '#connections/connection-type';
import type { HttpClient } from '#connections/http-client';
import type { PostgresClient } from '#connections/postgres';
import { Batcher } from '#database/batcher';
import type { Queryable } from '#database/statement';
import { excerpt, messageOf } from '#documents/domain/wording';
import type { Catalog } from '#plugin/catalog';
import { DriveFault, NOT_SENT, refused } from '#plugin/outcome';
import { areCurrent } from '#slots/store';
import { answerOf, type MethodAnswer, type MethodRequest } from '../domain/call.js';
import type { RecordWrite } from '../domain/record.js';
import { type AuthoredWrite, writeRecords } from '../store/write-records.js';
import { callHttp } from './http-method.js';
import { callPlugin } from './plugin-method.js';
import { callSql } from './sql-method.js';

/** A call that has had no turn on its connection by then goes back to its worker, which may no longer want it. */
const QUEUED_MS = 5000;

/** The sink service's side of model methods. It throws only before a call has started. */
export class MethodHost {
  readonly #fences = new Batcher((claims: NonNullable<MethodRequest['fence']>[]) =>
    areCurrent(this.database, claims),
  );
  readonly #writes = new Batcher(
    (writes: AuthoredWrite[]) => writeRecords(this.database, writes).then(() => []),
    ({ attributes }) => attributes.length,
  );

  constructor(
    private readonly database: Queryable,
    private readonly catalog: Catalog,
    private readonly clients: ConnectionClients,
  ) {}

  async call(request: MethodRequest): Promise<MethodAnswer> {
    const { action } = request;
    const type = action.kind === 'plugin' ? this.catalog.models.get(action.type) : undefined;
    if (action.kind === 'plugin' && !type?.methods[action.method]) {
      return answerOf(
        refused(
          'plugin_missing',
          `The sink service lacks the method "${action.method}" of the type "${action.type}".`,
        ),
      );
    }
    const references =
      action.kind === 'plugin'
        ? (type!.references?.(action.config) ?? [])
        : [{ collection: 'connections' as const, name: action.connection, path: [] }];
    let hasStarted = false;
    const queue = new AbortController();
    const timer = setTimeout(() => queue.abort(), QUEUED_MS);
    try {
      return await this.clients.useNamed({ references }, [], async (clients) => {
        if (!(await this.#isCurrent(request))) return answerOf(NOT_SENT);
        hasStarted = true;
        return this.#act(request, clients, queue.signal);
      });
    } catch (error) {
      if (error instanceof DriveFault) {
        const { phase, code, message } = error;
        return {
          ...answerOf({ status: 'failed', retry: phase === 'degraded', error: { code, message } }),
          trouble: error.trouble,
        };
      }
      if (!hasStarted) throw error;
      return answerOf({
        status: 'uncertain',
        error: { code: 'method_failed', message: excerpt(messageOf(error), 1000) },
      });
    } finally {
      clearTimeout(timer);
    }
  }

  #act(
    request: MethodRequest,
    clients: Map<string, ConnectionClient>,
    stop: AbortSignal,
  ): Promise<MethodAnswer> {
    const { action } = request;
    if (action.kind === 'http')
      return callHttp(clients.get(action.connection) as HttpClient, action, request, stop);
    if (action.kind === 'sql')
      return callSql(clients.get(action.connection) as PostgresClient, action, request, stop);
    const method = this.catalog.model(action.type).methods[action.method]!;
    return callPlugin({ method, action, request, clients, commit: (write) => this.#commit(request, write) });
  }

  async #commit(request: MethodRequest, write: RecordWrite): Promise<void> {
    if (!(await this.#isCurrent(request)))
      throw new Error('Another worker has taken over, so this call may write no more.');
    await this.#writes.add({ ...write, ...request.author! });
  }

  async #isCurrent({ fence }: MethodRequest): Promise<boolean> {
    return fence === null || this.#fences.add(fence);
  }
}
