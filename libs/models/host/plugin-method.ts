import type { ConnectionClient } from '#connections/connection-type';
import { describeBytes } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { parseJson, stringifyJson } from '#expression/json';
import type { MethodContext, ModelMethod } from '#plugin/model';
import { DriveFault } from '#plugin/outcome';
import { answerOf, answerWith, type MethodAnswer, type MethodRequest } from '../domain/call.js';
import type { Action } from '../domain/compile-model.js';
import { type RecordWrite, recordWrite } from '../domain/record.js';

/** Held writes travel back with the answer, in one message. */
const HELD_BYTES = 2 * 1024 * 1024;

export interface PluginCall {
  method: ModelMethod;
  action: Action & { kind: 'plugin' };
  request: MethodRequest;
  clients: Map<string, ConnectionClient>;
  commit: (write: RecordWrite) => Promise<void>;
}

export async function callPlugin({
  method,
  action,
  request,
  clients,
  commit,
}: PluginCall): Promise<MethodAnswer> {
  const { idempotencyKey, origin, timeoutMs, modelId, author } = request;
  const time = new AbortController();
  const held: RecordWrite[] = [];
  const writing: Promise<void>[] = [];
  let heldBytes = 0;
  let cutOff: MethodAnswer | undefined;

  const write: MethodContext['writeResource'] = async (name, attributes) => {
    time.signal.throwIfAborted();
    const record = recordWrite(modelId, name, attributes ?? null);
    if (typeof record === 'string') throw new Error(`writeResource: ${record}`);
    if (author) {
      return commit(record).catch((cause: unknown) => {
        const message = `A write could not be committed: ${excerpt(messageOf(cause), 1000)}`;
        cutOff = answerOf({ status: 'uncertain', error: { code: 'write_failed', message } });
        throw cause;
      });
    }
    if ((heldBytes += Buffer.byteLength(record.attributes + record.name) + 100) > HELD_BYTES) {
      throw new Error(`writeResource: with rollbackOnFailure, a call may write ${describeBytes(HELD_BYTES)}`);
    }
    held.push(record);
  };
  const context: MethodContext = {
    config: action.config,
    self: action.self,
    idempotencyKey,
    origin,
    signal: time.signal,
    connection: <Client>(name: string) => clients.get(name) as Client,
    writeResource(name, attributes) {
      const done = write(name, attributes);
      // One that the method does not wait for must not end the process.
      writing.push(done.catch(() => {}));
      return done;
    },
  };

  const run = async (): Promise<MethodAnswer> => {
    try {
      const answer = answerWith(parseJson(stringifyJson(await method.run(action.inputs, context))));
      return answer.outcome.status === 'delivered' ? { ...answer, writes: held } : answer;
    } catch (thrown) {
      const retry =
        (thrown as { retry?: unknown } | null)?.retry === true ||
        (thrown instanceof DriveFault && thrown.phase === 'degraded');
      return answerOf({
        status: 'failed',
        retry,
        error: { code: 'method_failed', message: excerpt(messageOf(thrown), 1000) },
      });
    } finally {
      await Promise.all(writing);
    }
  };
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<MethodAnswer>((resolve) => {
    const error = { code: 'timeout', message: `The method did not finish within ${timeoutMs} ms.` };
    timer = setTimeout(
      () => resolve(answerOf({ status: 'uncertain', error })),
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
  });
  // A write that Pawl failed to commit is no fault of the method, and must not be lost, whatever the method made of it.
  return Promise.race([run().then((answer) => cutOff ?? answer), expiry]).finally(() => {
    clearTimeout(timer);
    time.abort();
  });
}
