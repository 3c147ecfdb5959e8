import type { ApplyAnswer, Change } from '#client/answers';
import type { Client } from '#client/client';
import { type Finding, withHints } from '../failure.js';
import { type LoadedDocuments, placed, placingRefusal } from './load.js';

export const NOTHING_APPLIED = 'Nothing was applied.';

/** Applies them in one call. The server's findings come back with their places in the files. */
export async function applyDocuments(
  client: Client,
  loaded: LoadedDocuments,
  dryRun = false,
): Promise<{ items: ApplyAnswer['items']; warnings: Finding[] }> {
  const values = loaded.documents.map(({ value }) => value);
  const { items, warnings } = await withHints(
    { no_answer: 'It is safe to apply again.' },
    placingRefusal(loaded, NOTHING_APPLIED, client.apply(values, { dryRun })),
  );
  const concealed = ({ path, ...sides }: Change) => ({ path, ...loaded.environment.concealIn(sides) });
  return {
    items: items.map((item) => (item.changes ? { ...item, changes: item.changes.map(concealed) } : item)),
    warnings: placed(loaded, warnings),
  };
}
