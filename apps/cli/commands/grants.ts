import { nounOf } from '#access/domain/level';
import type { Level } from '#client/answers';
import { withHints } from '../failure.js';
import { collectionToChange, namedKind } from '../named-kind.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { type OutputOptions, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { grantsView } from '../views/access.js';

const HINTS = { not_found: '`pawl get` lists the documents, and `pawl principal list` the principals.' };

export async function addGrant(
  kind: string,
  name: string,
  principal: string,
  level: Level,
  { json }: OutputOptions,
): Promise<void> {
  const client = connect();
  const collection = await collectionToChange(client, kind, name);
  const grant = await during('Granting', () =>
    withHints(HINTS, client.grant(collection, name, principal, level)),
  );
  if (json) printJson(grant);
  else print(inert(`Granted ${principal} ${level} on ${nounOf(collection)} ${name}.`));
}

export async function listGrants(kind: string, name: string, { json }: OutputOptions): Promise<void> {
  const client = connect();
  const { collection } = await namedKind(client, kind);
  const list = await during('Listing', () => client.grants(collection, name));
  if (json) printJson(list);
  else print(grantsView(list).join('\n'));
}

export async function revokeGrant(
  kind: string,
  name: string,
  principal: string,
  { json }: OutputOptions,
): Promise<void> {
  const client = connect();
  const collection = await collectionToChange(client, kind, name);
  const grant = await during('Revoking', () =>
    withHints(HINTS, client.revokeGrant(collection, name, principal)),
  );
  if (json) printJson(grant);
  else print(inert(`${principal} now has no grant on ${nounOf(collection)} ${name}.`));
}
