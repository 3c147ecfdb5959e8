import { Problem } from '#client/problem';
import { describeBytes } from '#documents/domain/limits';

/**
 * Holds bodies that anyone may send, within one budget for all. When that is spent the oldest gives way, so senders
 * that stall cannot keep out those that do not.
 */
export class UnverifiedBodies {
  readonly #held = new Set<{ chunks: Uint8Array[]; bytes: number }>();
  #bytes = 0;

  constructor(private readonly budget: number) {}

  /** The body counts against the budget until `verify` has ended. */
  async read<T>(
    body: AsyncIterable<Uint8Array>,
    maxBytes: number,
    verify: (bytes: Buffer) => Promise<T>,
  ): Promise<T> {
    const own = { chunks: [] as Uint8Array[], bytes: 0 };
    const whole = () => {
      if (this.#held.has(own)) return own.chunks;
      throw new Problem(503, 'unavailable', 'Too many deliveries are arriving at once. Send this one again.');
    };
    this.#held.add(own);
    try {
      for await (const chunk of body) {
        if (own.bytes + chunk.length > maxBytes) {
          const detail = `The delivery is larger than max_row_bytes allows (${describeBytes(maxBytes)}).`;
          throw new Problem(413, 'body_too_large', detail);
        }
        whole().push(new Uint8Array(chunk));
        own.bytes += chunk.length;
        this.#bytes += chunk.length;
        for (const oldest of this.#held) {
          if (this.#bytes <= Math.max(this.budget, maxBytes)) break;
          this.#drop(oldest);
        }
      }
      return await verify(Buffer.concat(whole().splice(0)));
    } finally {
      this.#drop(own);
    }
  }

  #drop(body: { chunks: Uint8Array[]; bytes: number }): void {
    if (this.#held.delete(body)) this.#bytes -= body.bytes;
    body.chunks = [];
  }
}
