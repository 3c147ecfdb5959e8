const MiB = 1024 * 1024;

/** The fixed size limits. Each is named in the refusal that it causes. */
export const LIMITS = {
  requestBytes: 32 * MiB,
  jsonDepth: 128,
  rowBytes: 4 * MiB,
  documentBytes: MiB,
} as const;

export function describeBytes(bytes: number): string {
  return `${Number((bytes / MiB).toFixed(2))} MiB`;
}

/** UTF-8 takes at most three bytes for a UTF-16 unit, so short text needs no measuring. */
export function exceedsBytes(text: string, limit: number): boolean {
  return text.length * 3 > limit && Buffer.byteLength(text) > limit;
}
