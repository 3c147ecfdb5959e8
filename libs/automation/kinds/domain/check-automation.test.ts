import { expect, it } from 'vitest';
import { fileSource } from '#ports/file/file-source';
import { httpSink } from '#ports/http/http-sink';
import { changesSource } from '#ports/postgres/changes-source';
import { tableSink } from '#ports/postgres/table-sink';
import { tableSource } from '#ports/postgres/table-source';
import { threadSink } from '#ports/thread/thread-sink';
import { threadSource } from '#ports/thread/thread-source';
import { runsSource } from '#ports/workflow/runs-source';
import { workflowSink } from '#ports/workflow/workflow-sink';
import { checkAutomation } from './check-automation.js';
import { syncKind } from './sync.js';

const byName = (...ports) => new Map(ports.map((port) => [port.name, port]));
const sources = byName(fileSource, changesSource, tableSource, threadSource, runsSource);
const sinks = byName(httpSink, tableSink, threadSink, workflowSink);
const catalog = {
  sources,
  sinks,
  kind: () => syncKind,
  source: (name) => sources.get(name),
  sink: (name) => sinks.get(name),
};

const thread = (type?) => ({ port: 'thread', config: { thread: 't', ...(type && { type }) } });
const table = (port, more = {}) => ({ port, config: { connection: 'c', table: 't', ...more } });
const into = table('postgres.table', { key: 'id' });
const http = (more) => ({ port: 'http', config: { connection: 'c', path: '/', ...more } });
const endsOf = (workflow?) => ({ port: 'workflow.runs', config: { ...(workflow && { workflow }) } });
const alert = { port: 'workflow', config: { workflow: 'alert' } };

it.each([
  [{ source: endsOf(), sink: alert }, /^error .*without end/],
  [{ source: endsOf('alert'), sink: alert }, /^error .*without end/],
  [{ source: endsOf('other'), sink: alert }, /^$/],
  [{ source: endsOf(), sink: alert, transform: { filter: 'payload.workflow != "alert"' } }, /^$/],
  [{ source: thread(), sink: thread('b') }, /^error .*without end/],
  [{ source: thread('a'), sink: thread('a') }, /^error .*without end/],
  [{ source: thread('a'), sink: thread('b') }, /^$/],
  [{ source: table('postgres.changes'), sink: into }, /^error .*without end/],
  [{ source: table('postgres.table'), sink: into }, /^warning .*without end/],
  [{ source: table('postgres.changes'), sink: into, transform: { filter: 'payload.v == null' } }, /^$/],
  [{ source: table('postgres.changes', { table: 'other' }), sink: into }, /^$/],
  [
    { source: thread(), sink: http({ delete: { path: '/${{ record.id }}' } }) },
    /^warning .*null for a delete/,
  ],
  [{ source: thread(), sink: http({ delete: { path: '/${{ item.key }}' } }) }, /^$/],
  [
    { schedules: [{ name: 's', ticker: '1d', timezone: 'Asia/Tokyo' }], sink: into },
    /^warning .*without cron/,
  ],
  [
    {
      source: { port: 'file', config: { connection: 'c', path: 'a', format: 'csv' } },
      reconcile: true,
      sink: into,
    },
    /^error .*only with a "key"/,
  ],
])('finds in %j: %s', (document, expected) => {
  const findings = checkAutomation(catalog, { kind: 'sync', name: 's', ...document });
  expect(
    findings.map(({ warning, message }) => `${warning ? 'warning' : 'error'} ${message}`).join(),
  ).toMatch(expected);
});
