import type { Finding } from '#documents/domain/finding';
import type { PortUse } from '#plugin/port';

function loops(source: PortUse, sink: PortUse): boolean {
  const [from, to] = [source.config, sink.config];
  const share = (...keys: string[]) => keys.every((key) => from[key] !== undefined && from[key] === to[key]);
  const covers = (key: string) => from[key] === undefined || share(key);
  if (sink.port === 'thread') return source.port === 'thread' && share('thread') && covers('type');
  if (sink.port === 'workflow') return source.port === 'workflow.runs' && covers('workflow');
  return sink.port === 'postgres.table' && to.mode !== 'append' && share('connection', 'table');
}

/** For a sync without a filter: whether each of its writes is news to its own source. */
export function checkLoop(source: PortUse, sink: PortUse): Finding[] {
  if (!loops(source, sink)) return [];
  const message =
    'writes where the source reads, so every change would be delivered again without end. ' +
    "Add a transform.filter that leaves out this sync's own writes";
  const finding = { path: ['sink'], code: 'feeds_itself', message };
  // A poll repeats its rows only at its cadence.
  return [source.port === 'postgres.table' ? { ...finding, warning: true } : finding];
}
