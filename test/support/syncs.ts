import { onTestFinished } from 'vitest';

export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

/** Applies a connection, a thread and a sync that all have one name, and deletes the sync after the test. */
async function install(system, name, connection, sink, { thread = {}, source = {}, ...rest }) {
  const document = {
    kind: 'sync',
    name,
    source: { port: 'thread', config: { thread: name, ...source } },
    sink,
    ...rest,
  };
  await system.client.apply([
    { kind: 'connection', name, ...connection },
    { kind: 'thread', name, ...thread },
    document,
  ]);
  onTestFinished(() => system.http('DELETE', `/automations/${name}`));
  return {
    name,
    document,
    emit: (events) => system.client.append(name, events),
    change: (changes) => system.client.apply([{ ...document, ...changes }]),
    command: (command, input?, requestId?) => system.command(name, command, input, requestId),
    status: () => system.status(name),
    ledger: (query?) => system.ledger(name, query),
    until: (expected, timeout?) => system.until(name, expected, timeout),
    drained: (dead?, timeout?) => system.drained(name, dead, timeout),
  };
}

export async function tableSync(
  system,
  { columns = 'id int primary key, v int', key = ['id'], url = '', ...options } = {},
) {
  const name = system.name('table');
  await system.sql(`create table ${name} (${columns})`);
  const sink = { port: 'postgres.table', config: { connection: name, table: name, key } };
  const sync = await install(
    system,
    name,
    { type: 'postgres', url: url || system.env.database_url },
    sink,
    options,
  );
  return {
    ...sync,
    rows: (select = '*') => system.sql(`select ${select} from ${name} order by ${key.join()}`),
  };
}

export function webhookSync(
  system,
  endpoint,
  { port = 'http', connection = {}, config = {}, ...options } = {},
) {
  const name = system.name('hook');
  const sink = { port, config: { connection: name, path: '/events', ...config } };
  return install(system, name, { type: 'http', url: endpoint.url, ...connection }, sink, options);
}
