import { randomUUID } from 'node:crypto';
import { describe, expect, it, onTestFinished } from 'vitest';
import { reserve } from '#automation/commands/store/records';
import { startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import {
  Caller,
  holdLocks,
  loggedCommands,
  natsClient,
  newTeam,
  operatorOf,
  teamSync,
} from '../support/teams.js';

const system = useSystem();
const operator = () => operatorOf(system);
const row = (id, v = 0) => ({ data: { id, v } });

async function oldestFirst(name) {
  return (await system.client.history(name, { limit: 1000 })).items.reverse();
}

describe('one request_id', () => {
  it('sent fifty times at once through two intakes applies once, also after a restart', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, v int check (v >= 0)' });
    await sync.emit([row(1, -1)]);
    await sync.drained(1);
    const [second, nats] = [await system.replica('intake'), await natsClient(system)];
    const ways = [
      (input) => operator().command(sync.name, 'replay', input, 'once'),
      (input) => operator().through(second).command(sync.name, 'replay', input, 'once'),
      (input) =>
        operator().publish(nats, { automation: sync.name, command: 'replay', input, request_id: 'once' }),
    ];
    const inputs = [
      { keys: ['1'], states: ['dead'] },
      { states: ['dead'], keys: ['1'] },
    ];
    const body = { request_id: 'once', generation: 2, state: 'applied', outcome: { replayed: 1 } };
    const expectOneOutcome = async () => {
      const answers = await Promise.all(range(50).map((n) => ways[n % 3](inputs[n % 2])));
      expect(answers).toEqual(range(50).map(() => ({ status: 200, body })));
      for (const send of ways)
        expect(await send({ keys: ['2'] })).toMatchObject({
          status: 409,
          body: { code: 'request_conflict' },
        });
      expect(await sync.drained(1)).toMatchObject({ generation: 2 });
      expect(await sync.ledger()).toMatchObject([{ attempts: 2 }]);
      expect(await oldestFirst(sync.name)).toMatchObject([{ command: 'install' }, body]);
    };
    await expectOneOutcome();

    await Promise.all([second.kill(), system.killStandard()]);
    // With the stream emptied, the outcome cannot be owed to JetStream's duplicate window.
    await system.bus.manager.streams.purge('PAWL_COMMANDS');
    await Promise.all([system.revive(), second.start()]);
    await expectOneOutcome();
    expect(await loggedCommands(system, sync.name)).toEqual([]);
  });

  it('sent with two commands at once goes to one of them', async () => {
    const sync = await tableSync(system);
    const commands = range(20).map((n) => (n % 2 ? 'pause' : 'resume'));
    const answers = await Promise.all(
      commands.map((command) => operator().command(sync.name, command, {}, 'raced')),
    );
    const [, winner, ...rest] = await oldestFirst(sync.name);
    expect(rest).toEqual([]);
    expect(answers.map(({ status }) => status)).toEqual(
      commands.map((each) => (each === winner.command ? 200 : 409)),
    );
  });

  it('that was refused gets the same refusal when it would now succeed', async () => {
    const sync = await tableSync(system);
    await sync.command('pause');
    const refusal = await operator().command(sync.name, 'run_now', {}, 'early');
    expect(refusal).toMatchObject({ status: 409 });
    await sync.command('resume');
    expect(await operator().command(sync.name, 'run_now', {}, 'early')).toEqual(refusal);
  });
});

describe('two dispatchers', () => {
  it("apply each automation's commands in the order of its stream", async () => {
    await system.replica('dispatcher');
    const syncs = await Promise.all(range(3).map(() => tableSync(system)));
    await Promise.all(
      range(20).flatMap((n) => syncs.map((sync) => sync.command(n % 2 ? 'pause' : 'resume'))),
    );
    for (const sync of syncs) {
      await sync.until({ generation: 21 });
      const logged = await loggedCommands(system, sync.name);
      const applied = (await oldestFirst(sync.name)).sort((a, b) => a.generation - b.generation);
      expect(applied).toMatchObject(
        logged.map(({ request_id }, index) => ({ request_id, generation: index + 1 })),
      );
      expect(await sync.status()).toMatchObject({
        phase: logged.at(-1).command === 'pause' ? 'paused' : 'active',
      });
    }
  });

  it('lose nothing when one is killed between append and commit', async () => {
    const sync = await tableSync(system);
    const drive = await holdLocks(
      system,
      'select from pawl.drives where automation_id = (select id from pawl.automations where name = $1) for update',
      [sync.name],
    );
    const isWriting = `select from pg_locks where relation = 'pawl.automations'::regclass and mode = 'RowExclusiveLock'`;
    const other = await system.replica('dispatcher');
    // While it is frozen, only the first dispatcher can take the command.
    other.freeze();
    const commands = ['pause', 'resume', 'pause'];
    const answers = [];
    for (const command of commands) {
      answers.push(operator().command(sync.name, command, {}, `c${answers.length}`));
      await expect.poll(() => loggedCommands(system, sync.name)).toHaveLength(answers.length + 1);
    }
    await expect.poll(() => system.ownSql(isWriting)).toHaveLength(1);
    await expect.poll(drive.waiters).not.toEqual([]);
    await system.dispatcher.kill();
    other.thaw();
    await drive.release();

    for (const { status } of await Promise.all(answers)) expect([200, 202]).toContain(status);
    await sync.until({ generation: 4, phase: 'paused' });
    expect((await oldestFirst(sync.name)).slice(1)).toMatchObject(
      commands.map((command, n) => ({ command, request_id: `c${n}`, state: 'applied', generation: n + 2 })),
    );
  });
});

describe('the dispatcher', () => {
  it('finishes a command whose intake died before appending it', async () => {
    const sync = await tableSync(system);
    // An open transaction that has the same request id makes the intake's reservation wait.
    const rival = await holdLocks(
      system,
      `insert into pawl.commands (id, automation, principal, request_id, fingerprint, message)
       values (gen_random_uuid(), $1, 'operator', 'orphan', '', '')`,
      [sync.name],
    );
    const lost = operator()
      .command(sync.name, 'pause', {}, 'orphan')
      .catch(() => 'no answer');
    await expect.poll(rival.waiters).toHaveLength(1);
    system.intake.freeze();
    await rival.release();
    const record = () => system.ownSql(`select state from pawl.commands where request_id = 'orphan'`);
    await expect.poll(record).toHaveLength(1);
    await system.intake.kill();
    expect(await lost).toBe('no answer');

    await expect.poll(record).toEqual([{ state: 'applied' }]);
    await system.revive();
    expect(await sync.command('pause', {}, 'orphan')).toMatchObject({ generation: 2 });
    expect(await sync.status()).toMatchObject({ generation: 2, phase: 'paused' });
    expect(await loggedCommands(system, sync.name)).toMatchObject([
      { command: 'install' },
      { request_id: 'orphan' },
    ]);
  });

  it('lets a replay take as long as it needs, and meanwhile finishes other commands that were left', async () => {
    const [slow, other] = [await tableSync(system), await tableSync(system)];
    await slow.emit([row(1, 'no number')]);
    await slow.drained(1);
    // The trigger stands for millions of rows.
    await system.ownSql(`
      create table pawl.gate ();
      create function pawl.dawdle() returns trigger language plpgsql as $$ begin
        assert current_setting('statement_timeout') = '0';
        while not exists (select from pawl.gate) loop perform pg_sleep(0.05); end loop;
        return new;
      end $$;
      create trigger dawdle before update on pawl.ledger
        for each row when (old.state = 'dead') execute function pawl.dawdle()`);
    const open = () => system.ownSql('insert into pawl.gate default values');
    onTestFinished(() => open().then(() => system.ownSql('drop function pawl.dawdle cascade')));
    const database = { query: ({ text }, values) => system.ownSql(text, values) };
    const leave = ({ name: automation }, command) => {
      const request = { command, input: {}, principal: 'operator', request_id: 'left' };
      return reserve(database, { ...request, id: randomUUID(), automation });
    };

    await leave(slow, 'replay');
    const sleeping = () => system.ownSql(`select from pg_stat_activity where wait_event = 'PgSleep'`);
    await expect.poll(sleeping).toHaveLength(1);
    await leave(other, 'pause');
    await other.until({ phase: 'paused' });
    await open();
    await expect
      .poll(() => system.client.commandOutcome(slow.name, 'left'))
      .toMatchObject({ outcome: { replayed: 1 } });
  });

  it('repairs a missing slot', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(1)]);
    await sync.until({ delivered: 1 });
    const slot = `pawl.slots where id in (
      select d.id from pawl.drives d join pawl.automations a on a.id = d.automation_id where a.name = $1)`;
    await expect
      .poll(() => system.ownSql(`delete from ${slot} and held_until is null returning id`, [sync.name]))
      .toHaveLength(1);
    await sync.emit([row(2)]);
    await sync.until({ delivered: 2 });
    expect(await system.ownSql(`select from ${slot}`, [sync.name])).toHaveLength(1);
  });
});

describe('the history', () => {
  it('says who sent what and how it ended, newest first', async () => {
    const team = await newTeam(system);
    const { name, document } = await teamSync(system, team);
    await system.command(name, 'discard', { keys: ['7'] }, 'tidy');
    await team.command(name, 'pause', { drive: 'other' }, 'typo');
    const { items, next } = await team.client.history(name);
    expect(next).toBeNull();
    expect(items).toMatchObject([
      {
        request_id: 'typo',
        principal: team.name,
        state: 'refused',
        generation: null,
        outcome: { code: 'drive_not_found' },
      },
      {
        command: 'discard',
        input: { keys: ['7'] },
        principal: 'operator',
        generation: 2,
        outcome: { discarded: 0 },
      },
      { command: 'install', input: document, principal: team.name, state: 'applied', generation: 1 },
    ]);
    expect(Math.abs(Date.parse(items[0].created_at) - Date.now())).toBeLessThan(60_000);
  });

  it('pages without gaps or repeats while commands arrive', async () => {
    const sync = await tableSync(system);
    for (const _ of range(8)) await sync.command('resume');
    const seen = [];
    let after;
    do {
      const page = await system.client.history(sync.name, { limit: 3, after });
      seen.push(page.items.map(({ generation }) => generation));
      after = page.next;
      await sync.command('resume');
    } while (after !== null);
    expect(seen).toEqual([
      [9, 8, 7],
      [6, 5, 4],
      [3, 2, 1],
    ]);
    for (const query of ['after=x', 'after=', 'limit=0', 'limit=1001'])
      expect(await system.http('GET', `/automations/${sync.name}/commands?${query}`)).toMatchObject({
        status: 400,
      });
  });
});

describe('pawl.command', () => {
  it('gives the answers and problems that HTTP gives', async () => {
    const nats = await natsClient(system);
    const [first, twin] = [await tableSync(system), await tableSync(system)];
    const bodies = [
      [{ command: 'resync', request_id: 'a', input: { from: 'now' } }, 200],
      [{ command: 'pause', request_id: 'b' }, 200],
      [{ command: 'resume', request_id: 'b' }, 409],
      [{ command: 'run_now' }, 409],
      [{ command: 'resync' }, 400],
      [{ command: 'pouse' }, 400],
      [{ command: 'pause', request_id: 7 }, 400],
      [{ command: 'pause', inputs: {} }, 400],
      [{ command: 'pause', input: { drive: 'mian' } }, 404],
      [{ command: 'discard', request_id: 'c' }, 400],
      [{ command: 'reconfigure', input: { kind: 'sync', name: 'other' } }, 400],
      [{}, 400],
      [{ command: 'delete', request_id: 'd' }, 200],
      [{ command: 'delete', request_id: 'd' }, 200],
      [{ command: 'pause' }, 404],
    ];
    for (const [body, status] of bodies) {
      const overHttp = await operator().http('POST', `/automations/${first.name}/commands`, body);
      const overNats = await operator().publish(nats, { ...body, automation: twin.name });
      expect(overHttp.status, JSON.stringify(body)).toBe(status);
      expect(JSON.stringify(overNats).replaceAll(twin.name, first.name)).toBe(JSON.stringify(overHttp));
    }
    for (const caller of [operator(), new Caller(system, 'nobody'), new Caller(system, 'forger', 'wrong')]) {
      for (const text of ['', '{"command":', '[]', '{}{}'])
        expect(await caller.publish(nats, text)).toEqual(
          await caller.http('POST', '/automations/any/commands', text),
        );
    }
  });

  it('applies a command that has no reply subject', async () => {
    const [sync, nats] = [await tableSync(system), await natsClient(system)];
    const message = JSON.stringify({ automation: sync.name, command: 'pause' });
    nats.publish('pawl.command', message, { headers: operator().natsHeaders });
    await sync.until({ phase: 'paused', generation: 2 });
  });
});

describe('a NATS client', () => {
  const closedSubjects = (name) => [
    `pawl.internal.command.${name}`,
    'pawl.internal.dispatcher.apply',
    `pawl.internal.thread.${name}.lines`,
    '$JS.API.STREAM.INFO.PAWL_COMMANDS',
    '$JS.API.STREAM.MSG.GET.PAWL_COMMANDS',
    '$JS.API.CONSUMER.CREATE.PAWL_COMMANDS',
  ];

  it('cannot publish to internal subjects or the JetStream API', async () => {
    const nats = await natsClient(system);
    for (const subject of closedSubjects('any'))
      await expect(nats.request(subject, '{}'), subject).rejects.toThrow(/permissions violation/i);
  });

  it('cannot have an answer sent there by naming them as its reply address', async () => {
    const sync = await tableSync(system, { thread: { nats: true } });
    await sync.command('pause');
    const nats = await natsClient(system);
    const watched = closedSubjects(sync.name).filter((subject) => !subject.includes('MSG.GET'));
    const arrived = [];
    for (const subject of watched) {
      const watch = system.bus.nats.subscribe(subject, {
        callback: (_, message) => void arrived.push(message.string()),
      });
      onTestFinished(() => watch.unsubscribe());
    }
    await system.bus.nats.flush();

    for (const reply of watched) {
      nats.publish('pawl.command', '{}', { reply });
      nats.publish(`pawl.thread.${sync.name}`, JSON.stringify(row(1)), { reply });
    }
    // Each responder answers in order, so the earlier answers have been routed once these are back.
    expect((await nats.request('pawl.command', '{}')).json()).toMatchObject({ status: 401 });
    expect((await nats.request(`pawl.thread.${sync.name}`, JSON.stringify(row(1)))).json()).toMatchObject({
      seq: watched.length + 1,
    });
    await system.bus.nats.flush();
    expect(arrived.filter((text) => /unauthenticated|"stream"/.test(text))).toEqual([]);
    expect(await loggedCommands(system, sync.name)).toHaveLength(2);
  });

  it("cannot read another client's commands or token", async () => {
    const sync = await tableSync(system);
    const [sender, listener] = [await natsClient(system), await natsClient(system)];
    for (const subject of [
      'pawl.command',
      'pawl.*',
      'pawl.>',
      '*.command',
      '>',
      'pawl.internal.>',
      '$JS.>',
      '_R_.>',
    ]) {
      for (const queue of [undefined, 'intake'])
        expect(String(await listener.subscribe(subject, { queue }).closed), subject).toMatch(
          /permissions violation/i,
        );
    }
    const heard = [];
    listener.subscribe('_INBOX.>', {
      callback: (_, message) => void heard.push(message?.headers?.get('Authorization'), message?.string()),
    });
    await listener.flush();
    const command = {
      automation: sync.name,
      command: 'discard',
      request_id: randomUUID(),
      input: { keys: ['private-key'] },
    };
    expect(await operator().publish(sender, command)).toMatchObject({ status: 200 });
    await listener.flush();
    for (const secret of [system.token, 'private-key']) expect(heard.join()).not.toContain(secret);
  });
});

describe('a canary password', () => {
  const CANARY = 'canary-4f9d2c';

  /** All that Pawl has stored, logged or would tell an operator about a sync. */
  async function everythingAbout({ name, document }, connection) {
    const answers = [];
    for (const request of [
      ['POST', '/apply', { documents: [connection, document], dry_run: true }],
      ['POST', '/apply', { documents: [{ ...connection, url: `${connection.url}x` }], dry_run: true }],
      [
        'POST',
        '/apply',
        { documents: [{ ...connection, url: connection.url.replace(CANARY, 'other') }], dry_run: true },
      ],
      ['POST', '/apply', { documents: [{ ...connection, url: connection.url.replace('127.0.0.1', '[') }] }],
      ['POST', '/apply', { documents: [{ ...connection, url: [connection.url] }] }],
      ['POST', '/apply', `{"documents":[{"url":${connection.url}}]}`],
      ['POST', '/apply', `{"documents":[{"password":${CANARY}}]}`],
      ['POST', '/automations/preview', { document, samples: [{ id: 1 }] }],
      ['POST', '/automations/preview', { document, samples: [{ id: 1 }], with: [connection] }],
      ['POST', `/automations/${name}/commands`, { command: 'reconfigure', input: connection }],
      ...['/health', '/connections', `/connections/${name}`].map((path) => ['GET', path]),
      ...['status', 'ledger', 'commands'].map((part) => ['GET', `/automations/${name}/${part}`]),
    ]) {
      answers.push((await system.http(...request)).text);
    }
    const tables = await system.ownSql(`select tablename from pg_tables where schemaname = 'pawl'`);
    const rows = await Promise.all(
      tables.map(({ tablename }) => system.ownSql(`select t::text from pawl.${tablename} t`)),
    );
    const streams = await system.bus.manager.streams.names().next();
    const messages = await Promise.all(streams.map((stream) => system.streamMessages(stream)));
    return [...answers, ...rows.flat().map(({ t }) => t), ...messages.flat(), ...system.output.split('\n')];
  }

  function overhearServices() {
    const texts = [];
    const watch = system.bus.nats.subscribe('>', {
      callback: (_, message) => void texts.push(message.string()),
    });
    onTestFinished(() => watch.unsubscribe());
    return texts;
  }

  it('of a database shows nowhere, even when the login fails', async () => {
    const sync = await tableSync(system);
    const overheard = overhearServices();
    const url = Object.assign(new URL(system.env.database_url), { password: CANARY }).href;
    const connection = { kind: 'connection', name: sync.name, type: 'postgres', url };
    const diff = await system.client.apply([connection], { dryRun: true });
    expect(diff.items).toMatchObject([{ result: 'changed', changes: [{ path: ['url'] }] }]);
    await system.client.apply([connection]);
    await sync.emit([row(1)]);
    await sync.until({ phase: 'degraded', last_error: { code: 'login_failed' } });

    expect(overheard).not.toEqual([]);
    const texts = [JSON.stringify(diff), ...(await everythingAbout(sync, connection)), ...overheard];
    expect(texts.filter((text) => text.includes(CANARY))).toEqual([]);
  });

  it('of a webhook shows nowhere, even when the receiver repeats it in a refusal', async () => {
    const encoded = Buffer.from(`billing:${CANARY}`).toString('base64');
    const endpoint = await startEndpoint(({ body, headers }) => [
      body.v,
      {},
      `no such login: ${headers.authorization} (${CANARY})`,
    ]);
    const overheard = overhearServices();
    const url = endpoint.url.replace('//', `//billing:${CANARY}@`);
    const sync = await webhookSync(system, endpoint, { connection: { url } });
    await sync.emit([row(1, 400)]);
    await sync.drained(1);
    expect(await sync.ledger()).toMatchObject([
      { error: { message: expect.stringContaining('no such login') } },
    ]);
    await sync.emit([row(2, 401)]);
    await sync.until({ last_error: { message: expect.stringContaining('401') } });
    expect(endpoint.requests[0].headers.authorization).toBe(`Basic ${encoded}`);

    const connection = { kind: 'connection', name: sync.name, type: 'http', url };
    expect(overheard).not.toEqual([]);
    const texts = [...(await everythingAbout(sync, connection)), ...overheard];
    expect(texts.filter((text) => text.includes(CANARY) || text.includes(encoded))).toEqual([]);
  });
});

it('no part of a password comes back when the body around it is malformed', async () => {
  const { text } = await system.http('POST', '/apply', '{"documents":[{"password":canary-4f9d2c}]}');
  expect(text).not.toContain('canary');
});
