import { syncKind } from '#automation/kinds/domain/sync';
import { httpOnceSink, httpSink } from '#ports/http/http-sink';
import { tableSink } from '#ports/postgres/table-sink';
import { threadSource } from '#ports/thread/thread-source';
import { Catalog } from '#plugin/catalog';

export const catalog = new Catalog({
  sources: [threadSource],
  sinks: [tableSink, httpSink, httpOnceSink],
  kinds: [syncKind],
});
