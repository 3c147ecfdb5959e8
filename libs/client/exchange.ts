export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal: AbortSignal;
}

/** Makes one request, and follows no redirect. Node and browsers each have their own, as `#client/send`. */
export type Send = (address: URL, request: Outgoing) => Promise<{ status: number; text: string }>;
