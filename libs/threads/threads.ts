import { LRUCache } from 'lru-cache';
import type { Bus } from '#bus/bus';
import { shared } from '#database/batcher';
import type { Database } from '#database/database';
import { documentOf, findResource, type Resource, resourceForToken } from '#documents/store/resources';
import type { SourceContext } from '#plugin/source';
import { Appender } from './appender.js';
import { type CheckedEvent, eventChecker } from './domain/event.js';
import type { RawValue } from './domain/split-values.js';
import { dedupeWindowMs, type ThreadDocument } from './domain/thread.js';
import type { IdScope } from './store/ids.js';
import { threadState } from './store/streams.js';

export interface Thread {
  name: string;
  /** With its webhook's secret masked. */
  document: ThreadDocument;
  sealed: string | null;
  ids: IdScope;
  check: (raw: RawValue) => CheckedEvent;
  appender: Appender;
}

/** Finds threads as they are now, and compiles the schemas of each revision once. */
export class Threads {
  readonly #compiled = new LRUCache<string, Thread>({ max: 2000 });
  readonly #stored = shared((name: string) => findResource(this.database, 'threads', name));
  readonly #writable = shared((name: string, authorization?: string) =>
    resourceForToken(this.database, authorization, 'write', { collection: 'threads', name }),
  );

  /** The many readers of one thread share a request for the state of its stream. */
  readonly stateOf = shared((name: string) => threadState(this.bus, name));

  /** What sources are opened with. Plugins see only the `SourceContext` in it. */
  readonly context: SourceContext & { threads: Threads } = {
    threads: this,
    reader: null,
    principal: '',
    connection(name) {
      throw new Error(`A source cannot reach the connection "${name}" from its start or lag function.`);
    },
    threadTail: async (name) => {
      const state = await threadState(this.bus, name);
      return state?.last_seq ? { seq: state.last_seq, at: Math.max(0, Date.parse(state.last_ts)) } : null;
    },
  };

  constructor(
    readonly database: Database,
    readonly bus: Bus,
  ) {}

  async find(name: string): Promise<Thread | undefined> {
    const resource = await this.#stored(name);
    return resource && this.#compile(resource);
  }

  /** The thread, if the bearer of an `Authorization` header may append to it. */
  async forAppending(name: string, authorization: string | undefined): Promise<Thread> {
    return this.#compile(await this.#writable(name, authorization));
  }

  #compile(resource: Resource): Thread {
    const { name } = resource;
    const version = `${resource.id}@${resource.revision}`;
    let thread = this.#compiled.get(version);
    if (!thread) {
      const document = documentOf<ThreadDocument>(resource);
      const ids = { threadId: resource.id, windowMs: dedupeWindowMs(document) };
      const appender = new Appender(this.database, this.bus, name, ids);
      thread = { name, document, sealed: resource.sealed, ids, check: eventChecker(document), appender };
      this.#compiled.set(version, thread);
    }
    return thread;
  }
}
