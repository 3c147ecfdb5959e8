import { randomBytes } from 'node:crypto';
import type { AppendAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import type { Vault } from '#connections/secrets';
import { LIMITS } from '#documents/domain/limits';
import type { Logger } from '#host/logger';
import { asTraceparent } from '#telemetry/traceparent';
import { Packer } from './domain/pack.js';
import {
  anyClaim,
  type Claim,
  type Headers,
  isFresh,
  isSignedWith,
  type Scheme,
  SCHEMES,
  TOLERANCE_SECONDS,
} from './domain/signatures.js';
import { deliveryReader } from './domain/delivery.js';
import { openThread } from './thread-documents.js';
import type { Thread, Threads } from './threads.js';
import { UnverifiedBodies } from './unverified-bodies.js';

interface Hook {
  scheme: Scheme;
  key: Buffer;
  read: ReturnType<typeof deliveryReader>;
  thread: Thread;
}

const UNVERIFIED_BYTES = 48 * 1024 * 1024;
/** Percent-encoding takes up to three bytes for one. */
const FORM_GROWTH = 3;
const DECOY_KEY = randomBytes(32);

const unsigned = () =>
  new Problem(
    401,
    'invalid_signature',
    "The delivery is not signed for a webhook at this address. Check the thread's name, scheme and secret.",
  );

/** Takes signed deliveries. Until one is verified, nothing in its answer depends on which threads there are. */
export class Webhooks {
  readonly #hooks = new WeakMap<Thread, Hook | null>();
  readonly #bodies = new UnverifiedBodies(UNVERIFIED_BYTES);

  constructor(
    private readonly threads: Threads,
    private readonly vault: Vault,
    private readonly log: Logger,
  ) {}

  async receive(name: string, headers: Headers, body: AsyncIterable<Uint8Array>): Promise<AppendAnswer> {
    const someClaim = anyClaim(headers);
    if (!someClaim) throw unsigned();
    const isForm = headers['content-type']?.startsWith('application/x-www-form-urlencoded');
    const maxBytes = LIMITS.rowBytes * (isForm ? FORM_GROWTH : 1);
    const { hook, event } = await this.#bodies.read(body, maxBytes, async (bytes) => {
      const hook = await this.#verify(name, headers, someClaim, bytes);
      return { hook, event: hook.read(headers, bytes) };
    });
    if (event === null) return { appended: 0, duplicates: 0 };
    const packs = new Packer(asTraceparent(headers.traceparent)).add(event).seal();
    const appended = await hook.thread.appender.store(packs);
    return { appended, duplicates: 1 - appended };
  }

  async #verify(name: string, headers: Headers, someClaim: Claim, bytes: Buffer): Promise<Hook> {
    const thread = await this.threads.find(name);
    const hook = thread && this.#hookOf(thread);
    const claim = hook?.scheme.claim(headers);
    // The body is hashed either way, so that a missing thread takes as long as a wrong secret.
    if (!isSignedWith(hook?.key ?? DECOY_KEY, claim ?? someClaim, bytes) || !hook || !claim) throw unsigned();
    if (isFresh(claim, Date.now())) return hook;
    const detail = `The delivery was signed more than ${TOLERANCE_SECONDS} seconds from now. Sign it anew, or check both clocks.`;
    throw new Problem(401, 'stale_signature', detail);
  }

  #hookOf(thread: Thread): Hook | null {
    if (!this.#hooks.has(thread))
      this.#hooks.set(thread, thread.document.webhook ? this.#open(thread) : null);
    return this.#hooks.get(thread)!;
  }

  #open(thread: Thread): Hook | null {
    const { webhook, events } = openThread(this.vault, thread) ?? {};
    if (!webhook) {
      const advice = 'Give every service the same key, or apply the thread again.';
      this.log.error(
        { thread: thread.name },
        `A webhook was stored under another PAWL_SECRET_KEY. ${advice}`,
      );
      return null;
    }
    const scheme = SCHEMES[webhook.scheme];
    const read = deliveryReader(webhook, !events || 'ping' in events, thread.check);
    return {
      scheme,
      key: scheme.key(webhook.secret)!,
      read,
      thread,
    };
  }
}
