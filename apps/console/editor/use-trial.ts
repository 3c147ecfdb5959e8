import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type Client, Problem } from 'pawl/client';
import { useSession } from '../session/session.js';

/** A request that tries a draft and writes nothing. Its last answer stays while the next is on its way. */
export function useTrial<T>(key: unknown[], run: ((client: Client) => Promise<T>) | undefined) {
  const { client } = useSession();
  return useQuery({
    queryKey: key,
    queryFn: () => run!(client),
    enabled: run !== undefined,
    placeholderData: keepPreviousData,
    // A preview may run `transform.call`, which reaches the outside, so nothing but a change of draft repeats it.
    meta: { isTrial: true },
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });
}

export const findingsOf = (error: Error | null) =>
  error instanceof Problem ? error.extras.errors : undefined;
