import type { Client } from 'pawl/client';
import { useRead } from '../api/reading.js';
import { NAMING_KEYS } from '../resources/collections.js';
import type { Knowledge } from './completion.js';

const MOST_NAMES = 200;

/** What completion needs from the server. */
export function useKnowledge(enabled: boolean): Omit<Knowledge, 'samples'> {
  const schema = useRead(['schema'], (client) => client.documentsSchema(), { enabled });
  const names = useRead(['names'], readNames, { enabled });
  return { schema: schema.data, names: new Map(names.data) };
}

function readNames(client: Client) {
  return Promise.all(
    [...NAMING_KEYS].map(async ([key, collection]) => {
      const { items } = await client.list(collection, { limit: MOST_NAMES });
      return [key, items.map(({ name }) => name)] as const;
    }),
  );
}
