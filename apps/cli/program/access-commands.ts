import { Argument, type Command } from 'commander';
import { LEVELS } from '#access/domain/level';
import type { Level } from '#client/answers';
import type { OutputOptions } from '../terminal/output.js';
import { declare, declareFamily, KIND_HELP } from './declare.js';

const PRINCIPAL = ['<principal>', "the principal's name"] as const;

const principals = () => import('../commands/principals.js');
const grants = () => import('../commands/grants.js');

export function declareAccessCommands(program: Command): void {
  program.commandsGroup('Access:');
  declarePrincipal(program);
  declareToken(program);
  declareGrant(program);
}

function declarePrincipal(program: Command): void {
  const family = declareFamily(program, 'principal', 'Create, list or lock out those who may call Pawl', [
    'pawl principal create fulfilment',
  ]);

  declare(family, 'create', 'Create a principal, and print its first token', [
    'pawl principal create fulfilment',
    'pawl principal create platform --operator',
  ])
    .argument(...PRINCIPAL)
    .option('--operator', 'give it admin on everything', false)
    .action(async (name: string, options: OutputOptions & { operator: boolean }) =>
      (await principals()).createPrincipal(name, options),
    );

  declare(family, 'list', 'List the principals', ['pawl principal list']).action(
    async (options: OutputOptions) => (await principals()).listPrincipals(options),
  );

  declare(family, 'revoke', 'Revoke all its tokens; its grants and automations stay', [
    'pawl principal revoke fulfilment',
  ])
    .argument(...PRINCIPAL)
    .action(async (name: string, options: OutputOptions) =>
      (await principals()).revokeTokens(name, undefined, options),
    );
}

function declareToken(program: Command): void {
  const family = declareFamily(program, 'token', "Create, list or revoke a principal's tokens", [
    'pawl token create fulfilment',
  ]);

  declare(family, 'create', 'Print a further token; earlier ones stay valid', [
    'pawl token create fulfilment',
  ])
    .argument(...PRINCIPAL)
    .action(async (name: string, options: OutputOptions) => (await principals()).createToken(name, options));

  declare(family, 'list', "List the ids of a principal's tokens", ['pawl token list fulfilment'])
    .argument(...PRINCIPAL)
    .action(async (name: string, options: OutputOptions) => (await principals()).listTokens(name, options));

  declare(family, 'revoke', 'Revoke one token, or all', [
    'pawl token revoke fulfilment "$TOKEN_ID"',
    'pawl token revoke fulfilment --all',
  ])
    .argument(...PRINCIPAL)
    .argument('[token-id]', 'an id that `pawl token list` shows')
    .option('--all', 'revoke every token of the principal', false)
    .action(
      async (
        name: string,
        id: string | undefined,
        options: OutputOptions & { all: boolean },
        command: Command,
      ) => {
        if (options.all === (id !== undefined)) command.error("error: give either a token's id or '--all'");
        await (await principals()).revokeTokens(name, id, options);
      },
    );
}

function declareGrant(program: Command): void {
  const family = declareFamily(program, 'grant', 'Add, list or revoke access to a document', [
    'pawl grant add thread orders fulfilment read',
  ]);
  const onDocument = (name: string, summary: string, example: string) =>
    declare(family, name, summary, [example])
      .argument('<kind>', KIND_HELP)
      .argument('<name>', "the document's name");

  onDocument('add', "Set a principal's level", 'pawl grant add thread orders fulfilment read')
    .alias('create')
    .argument(...PRINCIPAL)
    .addArgument(new Argument('<level>', 'each includes those before it').choices(LEVELS))
    .action(async (kind: string, name: string, principal: string, level: Level, options: OutputOptions) =>
      (await grants()).addGrant(kind, name, principal, level, options),
    );

  onDocument('list', 'Show the owner and the grants', 'pawl grant list thread orders').action(
    async (kind: string, name: string, options: OutputOptions) =>
      (await grants()).listGrants(kind, name, options),
  );

  onDocument('revoke', "Take a principal's grant away", 'pawl grant revoke thread orders fulfilment')
    .argument(...PRINCIPAL)
    .action(async (kind: string, name: string, principal: string, options: OutputOptions) =>
      (await grants()).revokeGrant(kind, name, principal, options),
    );
}
