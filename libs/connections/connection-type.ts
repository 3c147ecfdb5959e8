import type { StoredDocument } from '#client/answers';
import type { Queryable } from '#database/statement';
import type { Finding } from '#documents/domain/finding';
import type { Schema } from '#documents/domain/schema';
import type { JsonObject } from '#expression/json';

/** The one client of a connection, shared by every port that uses it. */
export interface ConnectionClient {
  /** Lets work in progress finish. */
  close(): Promise<void>;
}

export interface ClientContext {
  id: string;
  /** Pawl's own database, for limits that hold across replicas. */
  database: Queryable;
  /** Every text from the outside passes through this before it goes into an error. */
  scrub: (text: string) => string;
}

export interface ConnectionType<Document = StoredDocument> {
  type: string;
  properties: Record<string, Schema>;
  required: string[];
  /** Checks beyond the schema. A message never repeats a value, since any may be secret. */
  validate(document: Document): Finding[];
  /** The fields that hold secrets, masked, and the secrets themselves. */
  mask(document: Document): { masked: JsonObject; secrets: string[] };
  open(document: Document, context: ClientContext): ConnectionClient;
}

export function checkUrl(url: string, protocols: string[], example: string): Finding[] {
  if (protocols.includes(URL.parse(url)?.protocol ?? '') && !url.includes('#')) return [];
  const message = `must be a URL such as ${example}, with any special characters in a password percent-encoded`;
  return [{ path: ['url'], code: 'invalid_value', message }];
}
