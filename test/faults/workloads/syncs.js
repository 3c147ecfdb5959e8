export const RETRY = { base: '200ms', cap: '2s' };

export function threadSync(name, thread, sink, rest = {}) {
  return { kind: 'sync', name, source: { port: 'thread', config: { thread } }, sink, retry: RETRY, ...rest };
}

export const tableSink = (table, key = 'id') => ({
  port: 'postgres.table',
  config: { connection: 'shop', table, key: [key] },
});

export const httpSink = (path, port = 'http') => ({ port, config: { connection: 'crm', path } });
