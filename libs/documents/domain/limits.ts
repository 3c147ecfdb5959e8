const MiB = 1024 * 1024;

/** Each size limit is named in the refusal that it causes. A service sets the first six from its settings at start-up. */
export const LIMITS = {
  requestBytes: 32 * MiB,
  jsonDepth: 128,
  rowBytes: 4 * MiB,
  /** For tombstones, command outcomes and retired receipts. */
  retentionMs: 30 * 86_400_000,
  slotsPerItem: 1000,
  /** The answer of `transform.call`, and the output of a step. */
  preparedBytes: MiB,
  documentBytes: MiB,
  documentsPerApply: 10_000,
  /** In a body that is parsed as a whole. Parsing takes up to 100 bytes for each, however short its text. */
  valuesPerRequest: 500_000,
  /** A command or a preview has to fit one NATS message, with room for its answer. */
  messageBytes: 2 * MiB,
};

export function describeBytes(bytes: number): string {
  return bytes < MiB ? `${bytes} bytes` : `${Number((bytes / MiB).toFixed(2))} MiB`;
}

/** UTF-8 takes at most three bytes for a UTF-16 unit, so short text needs no measuring. */
export function exceedsBytes(text: string, limit: number): boolean {
  return text.length * 3 > limit && Buffer.byteLength(text) > limit;
}
