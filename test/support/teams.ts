import { randomUUID } from 'node:crypto';
import { connect, headers } from '@nats-io/transport-node';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { Client } from '#client/client';

/** A connection in the clients' NATS account, for one test. */
export async function natsClient(system) {
  const { host, username, password } = new URL(system.env.nats_url);
  const connection = await connect({ servers: host, user: username, pass: password });
  onTestFinished(() => connection.close());
  return connection;
}

/** Whoever holds a token, or none. Its raw requests answer `{ status, body }` and never throw a problem. */
export class Caller {
  constructor(
    private readonly system,
    readonly name,
    readonly token?,
    private readonly intake = system.intake,
  ) {}

  get client() {
    return new Client({ url: this.intake.url, token: this.token });
  }

  get natsHeaders() {
    const all = headers();
    if (this.token) all.set('Authorization', `Bearer ${this.token}`);
    return all;
  }

  /** The same caller at another intake. */
  through(intake) {
    return new Caller(this.system, this.name, this.token, intake);
  }

  async http(method, path, body?) {
    const response = await fetch(`${this.intake.url}/api/v1${path}`, {
      method,
      headers: this.token ? { authorization: `Bearer ${this.token}` } : {},
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    return { status: response.status, body: await response.json() };
  }

  command(automation, command, input = {}, request_id = randomUUID()) {
    return this.http('POST', `/automations/${automation}/commands`, { command, input, request_id });
  }

  /** Sends a body to `pawl.command`. The status is the one that HTTP gives the same answer. */
  async publish(nats, message) {
    const payload = typeof message === 'object' ? JSON.stringify(message) : message;
    const reply = await nats.request('pawl.command', payload, { headers: this.natsHeaders, timeout: 20_000 });
    const body = reply.json();
    return { status: body.status ?? (body.state === 'pending' ? 202 : 200), body };
  }
}

export const operatorOf = (system) => new Caller(system, 'operator', system.token);

export async function newTeam(system, role = 'team', options = {}) {
  const { name, token } = await system.client.createPrincipal(system.name(role), options);
  return new Caller(system, name, token);
}

export const syncDocument = (name, { thread = name, connection = name, table = name } = {}) => ({
  kind: 'sync',
  name,
  source: { port: 'thread', config: { thread } },
  sink: { port: 'postgres.table', config: { connection, table, key: ['id'] } },
});

/** A team's own thread and sync, and the operator's connection that it is granted. All have one name. */
export async function teamSync(system, owner, name = system.name('orders')) {
  await system.sql(`create table if not exists ${name} (id int primary key, v int check (v >= 0))`);
  await system.client.apply([{ kind: 'connection', name, type: 'postgres', url: system.env.database_url }]);
  await system.client.grant('connections', name, owner.name, 'write');
  const document = syncDocument(name);
  await owner.client.apply([{ kind: 'thread', name }, document]);
  return {
    name,
    document,
    emit: (...ids) =>
      system.client.append(
        name,
        ids.map((id) => ({ data: { id, v: id } })),
      ),
    ids: async () => (await system.sql(`select id from ${name} order by id`)).map(({ id }) => id),
    /** Gives a team a level on the automation, and by default what the automation needs of its resources. */
    share: async (team, level, { thread = 'read', connection = 'write' } = {}) => {
      const levels = { automations: level, threads: thread, connections: connection };
      for (const [collection, each] of Object.entries(levels))
        if (each) await system.client.grant(collection, name, team.name, each);
    },
  };
}

/** Holds the locks that a query takes in Pawl's own database, until it is released or the test ends. */
export async function holdLocks(system, text, values?) {
  const holder = new pg.Client(system.servers.databaseUrl);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('begin');
  await holder.query(text, values);
  const [{ pid }] = (await holder.query('select pg_backend_pid() as pid')).rows;
  return {
    waiters: () => system.ownSql('select from pg_stat_activity where $1 = any(pg_blocking_pids(pid))', [pid]),
    release: () => holder.query('rollback'),
  };
}

/** The commands in an automation's stream, oldest first. */
export async function loggedCommands(system, automation) {
  const texts = await system.streamMessages('PAWL_COMMANDS', `pawl.internal.command.${automation}`);
  return texts.map((text) => JSON.parse(text));
}
