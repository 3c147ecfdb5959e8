import type { GrantList, PrincipalEntry, TokenEntry } from '#client/answers';
import { ago } from '../terminal/format.js';
import { paint } from '../terminal/paint.js';
import { table } from '../terminal/table.js';

export function principalsView(principals: PrincipalEntry[]): string[] {
  return table<PrincipalEntry>(
    [
      { title: 'name', text: ({ name }) => name, color: () => paint.bold },
      { title: 'operator', text: ({ operator }) => (operator ? 'yes' : 'no') },
    ],
    principals,
  );
}

export function tokensView(tokens: TokenEntry[], now: number): string[] {
  return table<TokenEntry>(
    [
      { title: 'id', text: (token) => token.token_id },
      { title: 'created', text: (token) => ago(token.created_at, now) },
      {
        title: 'state',
        text: ({ revoked_at: at }) => (at ? `revoked ${ago(at, now)}` : 'valid'),
        color: ({ revoked_at: at }) => (at ? paint.dim : paint.green),
      },
    ],
    tokens,
  );
}

export function grantsView({ owner, items }: GrantList): string[] {
  return table<{ principal: string; level: string | null }>(
    [
      { title: 'principal', text: ({ principal }) => principal, color: () => paint.bold },
      { title: 'level', text: ({ level }) => level ?? 'none' },
    ],
    [{ principal: owner, level: 'owner' }, ...items],
  );
}
