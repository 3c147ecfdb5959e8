import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Client, Collection, Level, List } from 'pawl/client';
import { useState } from 'react';
import { useSession } from '../session/session.js';

export const LIVE_MS = 2000;
export const CALM_MS = 5000;

type Key = readonly (string | number | boolean | null | undefined)[];

interface Reading {
  /** How often it is read again while the tab is visible; once if left out. */
  every?: number;
  enabled?: boolean;
  /** Shows the answer for the previous key until the new one comes. */
  keep?: boolean;
}

export function useRead<T>(
  key: Key,
  read: (client: Client) => Promise<T>,
  { every, enabled, keep }: Reading = {},
) {
  const { client } = useSession();
  return useQuery<T>({
    queryKey: key,
    queryFn: () => read(client),
    refetchInterval: every,
    enabled,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}

export interface Pages<Page> {
  query: UseQueryResult<Page>;
  /** From 1. */
  number: number;
  back?: () => void;
  forward?: () => void;
}

/** One page of a list at a time, so keeping it fresh costs the same however far one has gone. */
export function usePages<Page extends List<unknown>>(
  key: Key,
  read: (client: Client, after: string | undefined) => Promise<Page>,
  reading?: Reading,
): Pages<Page> {
  const list = JSON.stringify(key);
  const [turned, setTurned] = useState({ list, cursors: [] as string[] });
  const cursors = turned.list === list ? turned.cursors : [];
  const query = useRead([...key, cursors.at(-1)], (client) => read(client, cursors.at(-1)), {
    keep: true,
    ...reading,
  });
  const next = query.data?.next;
  const turn = (to: string[]) => () =>
    query.isPlaceholderData ? undefined : setTurned({ list, cursors: to });
  return {
    query,
    number: cursors.length + 1,
    back: cursors.length > 0 ? turn(cursors.slice(0, -1)) : undefined,
    forward: next ? turn([...cursors, next]) : undefined,
  };
}

const LEVELS: Level[] = ['read', 'write', 'admin'];

/** Whether the caller holds a level on a resource. False until that is known, so a reader never sees a control. */
export function useMay(collection: Collection, name: string): (level: Level) => boolean {
  const { data } = useRead(['access', collection, name], (client) => client.access(collection, name), {
    every: 30_000,
  });
  return (level) => data !== undefined && LEVELS.indexOf(data.level) >= LEVELS.indexOf(level);
}

export const useDocument = (collection: Collection, name: string) =>
  useRead(['document', collection, name], (client) => client.get(collection, name));

export const useCatalog = () => useRead(['catalog'], (client) => client.catalog());
