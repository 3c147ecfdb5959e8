import { describe, expect, it } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { useSystem } from '../support/system.js';
import { holdLocks, loggedCommands, newTeam, operatorOf, syncDocument, teamSync } from '../support/teams.js';

const system = useSystem();
const BLOCKED = { phase: 'blocked', last_error: { code: 'access_revoked' } };
const refused = (status, code) => ({ status, body: { code } });

async function ownedSync() {
  const owner = await newTeam(system, 'billing');
  return { owner, ...(await teamSync(system, owner)) };
}

async function setSubject(caller, name, { name: principal }, expected?) {
  const expected_identity_generation = expected ?? (await system.status(name)).identity_generation;
  return caller.command(name, 'set_execution_identity', { principal, expected_identity_generation });
}

describe('the execution subject', () => {
  it('is the creator, whoever changes the document later', async () => {
    const { owner, name, document, share } = await ownedSync();
    const { identity_generation } = await system.status(name);
    const editor = await newTeam(system, 'editor');
    await share(editor, 'write');
    await editor.client.apply([{ ...document, retry: { base: '2s' } }]);
    await system.client.apply([{ ...document, retry: { base: '3s' } }]);
    expect(await system.status(name)).toMatchObject({
      generation: 3,
      subject: owner.name,
      identity_generation,
    });
  });

  it('and whoever applies a document both need all that it names', async () => {
    const { owner, name, document, share } = await ownedSync();
    const editor = await newTeam(system, 'editor');
    await share(editor, 'write', { connection: 'read' });
    const apply = (caller, changed) => caller.http('POST', '/apply', { documents: [changed] });
    expect(await apply(editor, { ...document, retry: {} })).toMatchObject(refused(403, 'forbidden'));

    await share(editor, 'write');
    const thread = system.name('private');
    await editor.client.apply([{ kind: 'thread', name: thread }]);
    const moved = syncDocument(name, { thread });
    for (const caller of [editor, operatorOf(system)]) {
      expect(await apply(caller, moved)).toMatchObject({
        status: 403,
        body: {
          detail: expect.stringContaining(owner.name),
          errors: [{ path: ['source', 'config', 'thread'] }],
        },
      });
    }
    expect(await loggedCommands(system, name)).toHaveLength(1);
    await editor.client.grant('threads', thread, owner.name, 'read');
    expect(await apply(editor, moved)).toMatchObject({ status: 200 });
  });
});

describe('a running drive', () => {
  it.each([
    ['loses its connection', 'connections', null, 'write'],
    ['is lowered to read on its connection', 'connections', 'read', 'write'],
    ['loses its thread', 'threads', null, 'read'],
  ])('whose subject %s is blocked until it is granted again', async (_, collection, lowered, needed) => {
    const { name, emit, ids, share } = await ownedSync();
    const runner = await newTeam(system, 'runner');
    await share(runner, 'admin');
    await setSubject(runner, name, runner);
    await emit(1);
    await system.until(name, { delivered: 1 });

    await (lowered
      ? system.client.grant(collection, name, runner.name, lowered)
      : system.client.revokeGrant(collection, name, runner.name));
    await emit(2);
    const { last_error } = await system.until(name, { ...BLOCKED, lag: 1 });
    for (const word of [runner.name, name, needed]) expect(last_error.message).toContain(word);
    for (const command of ['resume', 'run_now', 'replay']) {
      await system.command(name, command);
      await system.until(name, { ...BLOCKED, lag: 1, ledger: { retrying: 0, dead: 0 } });
    }
    expect(await ids()).toEqual([1]);

    await system.client.grant(collection, name, runner.name, needed);
    expect(await system.drained(name)).toMatchObject({ delivered: 2, last_error: null });
    expect(await ids()).toEqual([1, 2]);
  });

  it('that is blocked goes on under a subject that has the rights', async () => {
    const { owner, name, emit, ids, share } = await ownedSync();
    await system.client.revokeGrant('connections', name, owner.name);
    await emit(1);
    await system.until(name, BLOCKED);
    const successor = await newTeam(system, 'platform');
    await share(successor, 'admin');
    expect(await setSubject(successor, name, successor)).toMatchObject({ status: 200 });
    expect(await system.drained(name)).toMatchObject({ subject: successor.name, last_error: null });
    expect(await ids()).toEqual([1]);
  });

  it('that is paused stays so through a revocation, and is blocked when resumed', async () => {
    const { owner, name, emit, ids } = await ownedSync();
    await owner.command(name, 'pause');
    await emit(1);
    await system.client.revokeGrant('connections', name, owner.name);
    expect(await system.status(name)).toMatchObject({ phase: 'paused' });
    await owner.command(name, 'resume');
    await system.until(name, BLOCKED);
    expect(await ids()).toEqual([]);
  });

  it('is untouched when a principal other than its subject loses a grant', async () => {
    const { name, emit, share } = await ownedSync();
    const editor = await newTeam(system, 'editor');
    await share(editor, 'write');
    await editor.command(name, 'resume');
    await system.client.revokeGrant('connections', name, editor.name);
    await emit(1);
    expect(await system.drained(name)).toMatchObject({ delivered: 1 });
  });
});

describe('set_execution_identity', () => {
  it('lets an admin name only itself, and an operator anyone', async () => {
    const { owner, name, share } = await ownedSync();
    const [admin, runner, operator] = [
      await newTeam(system, 'admin'),
      await newTeam(system, 'runner'),
      operatorOf(system),
    ];
    await share(admin, 'admin');
    await share(runner, null);
    for (const caller of [owner, admin]) {
      for (const subject of [runner, operator, { name: 'unknown' }])
        expect(await setSubject(caller, name, subject)).toMatchObject(refused(403, 'forbidden'));
    }
    expect(await setSubject(operator, name, { name: 'unknown' })).toMatchObject(refused(404, 'not_found'));
    expect(await system.status(name)).toMatchObject({ subject: owner.name, generation: 1 });

    for (const [caller, subject] of [
      [admin, admin],
      [operator, runner],
      [operator, operator],
      [owner, owner],
    ]) {
      expect((await setSubject(caller, name, subject)).body.outcome).toMatchObject({ subject: subject.name });
      expect(await system.status(name)).toMatchObject({ subject: subject.name });
    }
  });

  it('refuses a subject that lacks a resource', async () => {
    const { owner, name, share } = await ownedSync();
    const admin = await newTeam(system, 'admin');
    await share(admin, 'admin', { connection: 'read' });
    for (const caller of [admin, operatorOf(system)])
      expect(await setSubject(caller, name, admin)).toMatchObject(refused(403, 'forbidden'));
    expect(await system.status(name)).toMatchObject({ subject: owner.name });
  });

  it('lets one of several racing admins win, by the expected identity generation', async () => {
    const { name, share } = await ownedSync();
    const admins = await Promise.all([1, 2, 3, 4].map(() => newTeam(system, 'admin')));
    for (const admin of admins) await share(admin, 'admin');
    const { identity_generation: seen } = await system.status(name);
    await system.command(name, 'resume');

    const answers = await Promise.all(admins.map((admin) => setSubject(admin, name, admin, seen)));
    const winner = admins[answers.findIndex(({ status }) => status === 200)];
    expect(answers.filter(({ status }) => status !== 200)).toMatchObject(
      [1, 2, 3].map(() => refused(409, 'identity_conflict')),
    );
    expect(await setSubject(winner, name, winner, seen + 2)).toMatchObject(refused(409, 'identity_conflict'));
    const unguarded = await winner.command(name, 'set_execution_identity', { principal: winner.name });
    expect(unguarded).toMatchObject(refused(400, 'invalid_input'));
    expect(await system.status(name)).toMatchObject({
      subject: winner.name,
      identity_generation: seen + 1,
      generation: 3,
    });
  });
});

describe('the dispatcher checks again', () => {
  const reconfigure = ({ document }) => ['reconfigure', { ...document, retry: {} }];
  const takeOver = (_, { name }, expected_identity_generation) => [
    'set_execution_identity',
    { principal: name, expected_identity_generation },
  ];

  it.each([
    ['the sender lost the automation', () => ['pause', {}], 'sender', 'automations', null, 404],
    ['the sender may only read it', () => ['pause', {}], 'sender', 'automations', 'read', 403],
    ['the sender is no longer its admin', () => ['delete', {}], 'sender', 'automations', 'write', 403],
    ["the sender lost a document's connection", reconfigure, 'sender', 'connections', 'read', 403],
    ["the subject lost a document's connection", reconfigure, 'subject', 'connections', null, 403],
    ['the new subject lost the thread', takeOver, 'sender', 'threads', null, 403],
  ])('and refuses a pending command once %s', async (_, commandOf, who, collection, level, status) => {
    const sync = await ownedSync();
    const { owner, name } = sync;
    const sender = await newTeam(system, 'editor');
    await sync.share(sender, 'admin');
    const [command, input] = commandOf(sync, sender, (await system.status(name)).identity_generation);
    const turn = await holdLocks(
      system,
      'select from pawl.command_streams where automation = $1 for update',
      [name],
    );
    const answer = sender.command(name, command, input, 'held');
    await expect.poll(() => loggedCommands(system, name)).toHaveLength(2);

    const loser = who === 'sender' ? sender.name : owner.name;
    await (level
      ? system.client.grant(collection, name, loser, level)
      : system.client.revokeGrant(collection, name, loser));
    await turn.release();
    expect(await answer).toMatchObject({ status });
    expect(await system.status(name)).toMatchObject({ generation: 1, subject: owner.name });
    expect((await owner.client.history(name)).items[0]).toMatchObject({
      request_id: 'held',
      state: 'refused',
      outcome: { status },
    });
    expect(await owner.command(name, 'pause')).toMatchObject({ body: { generation: 2 } });
  });
});

it('starts no further write once its grant is revoked in the middle of a round', async () => {
  const { opened, open } = gate();
  const endpoint = await startEndpoint(() => opened);
  const [team, name] = [await newTeam(system), system.name('hook')];
  await system.client.apply([{ kind: 'connection', name, type: 'http', url: endpoint.url }]);
  await system.client.grant('connections', name, team.name, 'write');
  const sink = { port: 'http', config: { connection: name, path: '/events' } };
  await team.client.apply([
    { kind: 'thread', name },
    { ...syncDocument(name), sink },
  ]);
  await team.client.append(
    name,
    [1, 2, 3, 4, 5].map((v) => ({ key: 'one record', data: { v } })),
  );
  await expect.poll(() => endpoint.requests, { interval: 1 }).toHaveLength(1);

  await system.client.revokeGrant('connections', name, team.name);
  open(200);
  await system.until(name, BLOCKED);
  expect(endpoint.requests).toHaveLength(1);

  await system.client.grant('connections', name, team.name, 'write');
  await system.drained(name);
  expect([...new Set(endpoint.accepted.map(({ v }) => v))]).toEqual([1, 2, 3, 4, 5]);
});
