import { MutationCache, QueryCache, QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { Problem } from 'pawl/client';
import { type ReactNode, useMemo, useState } from 'react';
import { Loaded } from '../parts/loaded.js';
import { clientFor, Session } from './session.js';
import { SignIn } from './sign-in.js';
import { setToken, useToken } from './token.js';

/** Each token has a cache of its own, so nothing that one principal saw is shown to the next. */
export function SessionGate({ children }: { children: ReactNode }) {
  const token = useToken();
  const [wasRefused, setRefused] = useState(false);
  if (token === null) return <SignIn wasRefused={wasRefused} onAccepted={() => setRefused(false)} />;
  const refuse = () => {
    setRefused(true);
    setToken(null);
  };
  return (
    <SignedIn key={token} token={token} onRefused={refuse}>
      {children}
    </SignedIn>
  );
}

function SignedIn({
  token,
  onRefused,
  children,
}: {
  token: string;
  onRefused: () => void;
  children: ReactNode;
}) {
  const [cache] = useState(() => createCache(onRefused));
  const client = useMemo(() => clientFor(token), [token]);
  const me = useQuery(
    {
      queryKey: ['me'],
      queryFn: () => client.me(),
      refetchInterval: ({ state }) => state.error !== null && 2000,
    },
    cache,
  );
  const session = useMemo(() => (me.data ? { client, me: me.data } : null), [client, me.data]);
  return (
    <QueryClientProvider client={cache}>
      {session ? <Session value={session}>{children}</Session> : <Loaded query={me}>{() => null}</Loaded>}
    </QueryClientProvider>
  );
}

function createCache(onRefused: () => void): QueryClient {
  const onError = (error: Error) => {
    if (error instanceof Problem && error.status === 401) onRefused();
  };
  return new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    defaultOptions: {
      // Sharing would copy payloads key by key, and lose one named __proto__. Pawl may be up while the internet is not.
      queries: { retry: false, structuralSharing: false, networkMode: 'always', gcTime: 60_000 },
      mutations: { networkMode: 'always' },
    },
  });
}
