import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { IssuedToken } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { type Queryable, type Statement, statement } from '#database/statement';
import { type Principal, principalEntity, tokenEntity } from './entities.js';

const FIRST_OPERATOR = 'operator';

/** SQL for the token whose hash is the first parameter. */
export const TOKEN = '(select principal from pawl.tokens where hash = $1 and revoked_at is null) token';

const FIND_PRINCIPAL = statement<Principal>(
  'find-principal',
  `select name, operator from ${TOKEN} join pawl.principals on name = principal`,
);

/** Tokens are long and random, so a fast hash is enough to make a stolen table useless. */
const hashToken = (token: string) => hash('sha256', token);

export async function issueToken(
  entities: EntityManager,
  name: string,
  token = `pawl_${randomBytes(32).toString('base64url')}`,
): Promise<IssuedToken> {
  const id = randomUUID();
  await entities.insert(tokenEntity, { id, hash: hashToken(token), principal: name });
  return { name, token, token_id: id };
}

/** Resolves the value of an `Authorization` header. */
export function authenticate(on: Queryable, authorization: string | undefined): Promise<Principal> {
  return queryByToken(on, authorization, FIND_PRINCIPAL);
}

/** The row of a statement that gives one for a valid `TOKEN`. */
export async function queryByToken<Row>(
  on: Queryable,
  authorization: string | undefined,
  sql: Statement<Row>,
  ...values: unknown[]
): Promise<Row> {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!token) throw new Problem(401, 'unauthenticated', 'Send a token as "Authorization: Bearer <token>".');
  const [row] = await on.query(sql, [hashToken(token), ...values]);
  if (!row) throw new Problem(401, 'unauthenticated', 'The token is unknown or has been revoked.');
  return row;
}

/** Makes the token the first operator's, unless there is an operator already. Says whether there is one now. */
export async function bootstrapOperator(database: Database, token: string | undefined): Promise<boolean> {
  return database.transaction(async ({ entities }) => {
    await entities.query(`select pg_advisory_xact_lock(hashtext('pawl.bootstrap'))`);
    if (await entities.existsBy(principalEntity, { operator: true })) return true;
    if (token === undefined) return false;
    await entities.insert(principalEntity, { name: FIRST_OPERATOR, operator: true });
    await issueToken(entities, FIRST_OPERATOR, token);
    return true;
  });
}
