import { Client, type PrincipalEntry } from 'pawl/client';
import { createContext, use } from 'react';

export const Session = createContext<{ client: Client; me: PrincipalEntry } | null>(null);

export const useSession = () => use(Session)!;

export const clientFor = (token: string) => new Client({ url: new URL('.', location.href).href, token });
