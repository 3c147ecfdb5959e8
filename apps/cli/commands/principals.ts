import type { IssuedToken } from '#client/answers';
import { collect } from '#client/client';
import { withHints } from '../failure.js';
import { connect } from '../server.js';
import { counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { note, type OutputOptions, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { principalsView, tokensView } from '../views/access.js';

const HINTS = {
  not_found: '`pawl principal list` shows the principals, and `pawl token list` their tokens.',
};

export async function createPrincipal(
  name: string,
  { operator, json }: OutputOptions & { operator: boolean },
): Promise<void> {
  const issued = await during('Creating', () => connect().createPrincipal(name, { operator }));
  showToken(issued, `Created the ${operator ? 'operator' : 'principal'} ${name}, with`, json);
}

export async function listPrincipals({ json }: OutputOptions): Promise<void> {
  const client = connect();
  const list = await during('Listing', () => collect((paging) => client.principals(paging)));
  if (json) printJson(list);
  else print(principalsView(list.items).join('\n'));
}

export async function createToken(principal: string, { json }: OutputOptions): Promise<void> {
  const issued = await during('Creating', () => withHints(HINTS, connect().createToken(principal)));
  showToken(issued, `Gave ${principal}`, json);
}

export async function listTokens(principal: string, { json }: OutputOptions): Promise<void> {
  const list = await during('Listing', () => withHints(HINTS, connect().tokens(principal)));
  if (json) printJson(list);
  else print(tokensView(list.items, Date.now()).join('\n'));
}

/** Without an id, all of them. */
export async function revokeTokens(
  principal: string,
  tokenId: string | undefined,
  { json }: OutputOptions,
): Promise<void> {
  const client = connect();
  const revoke = () =>
    tokenId === undefined ? client.revokeAllTokens(principal) : client.revokeToken(principal, tokenId);
  const answer = await withHints(HINTS, during('Revoking', revoke));
  if (json) printJson(answer);
  else print(`Revoked ${counted(answer.revoked, 'token')} of ${inert(principal)}.`);
}

/** Standard output gets the token alone, so that a script can capture it. */
function showToken(issued: IssuedToken, opening: string, json: boolean): void {
  if (json) return printJson(issued);
  note(inert(`${opening} a token whose id is ${issued.token_id}. The token is shown only this once:`));
  print(inert(issued.token));
}
