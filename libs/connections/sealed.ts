import type { StoredDocument } from '#client/answers';
import { parseJson, stringifyJson } from '#expression/json';
import type { Vault } from './secrets.js';

/** A connection as it is stored, and as it travels between services. */
export interface SealedConnection {
  id: string;
  name: string;
  sealed: string;
}

export function sealConnection(vault: Vault, document: StoredDocument): string {
  return vault.seal(`connections/${document.name}`, stringifyJson(document));
}

export function openConnection(
  vault: Vault,
  { name, sealed }: Omit<SealedConnection, 'id'>,
): StoredDocument | null {
  const text = vault.open(`connections/${name}`, sealed);
  return text === null ? null : (parseJson(text) as StoredDocument);
}
