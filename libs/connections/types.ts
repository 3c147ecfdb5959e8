import type { StoredDocument } from '#client/answers';
import type { Finding } from '#documents/domain/finding';
import { checkSchema, documentSchema } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import type { ConnectionType } from './connection-type.js';
import { directoryConnection } from './directory.js';
import { holdsMask, MASK } from './domain/masking.js';
import { httpConnection } from './http.js';
import { natsConnection } from './nats.js';
import { postgresConnection } from './postgres.js';

const TYPES = new Map(
  ([postgresConnection, httpConnection, natsConnection, directoryConnection] as ConnectionType<never>[]).map(
    (type) => {
      const properties = { type: { const: type.type }, ...type.properties };
      const schema = documentSchema('connection', properties, ['type', ...type.required]);
      return [type.type, { ...(type as ConnectionType), schema }];
    },
  ),
);

/** The schema of a whole document, for each type. */
export const connectionSchemas = [...TYPES.values()].map(({ schema }) => schema);

/** The type of a document that has passed `checkConnection`. */
export function typeOf(document: StoredDocument): ConnectionType {
  return TYPES.get(document.type as string)!;
}

export function checkConnection(document: JsonObject): Finding[] {
  const names = [...TYPES.keys()];
  if (typeof document.type !== 'string') {
    return [{ path: [], code: 'missing_key', message: `"type" is required: ${names.join(', ')}` }];
  }
  const type = TYPES.get(document.type);
  if (!type) {
    const message = `unknown connection type ${quote(document.type)}; ${suggest(document.type, names)}`;
    return [{ path: ['type'], code: 'invalid_value', message }];
  }
  const connection = document as StoredDocument;
  const findings = checkSchema(type.schema, document);
  if (findings.length === 0) findings.push(...type.validate(connection));
  if (findings.length > 0) return findings;
  // Applying what `get` printed would otherwise replace the secrets with their masks.
  return Object.keys(type.mask(connection).masked)
    .filter((field) => holdsMask(document[field]!))
    .map((field) => ({
      path: [field],
      code: 'masked_secret',
      message: `holds the mask ${MASK} in place of its secret`,
    }));
}
