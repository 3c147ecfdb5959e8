import { syncKind } from '#automation/kinds/domain/sync';
import { Catalog, type CatalogEntries } from '#plugin/catalog';
import { httpOnceSink, httpSink } from '#ports/http/http-sink';
import { tableSink } from '#ports/postgres/table-sink';
import { threadSource } from '#ports/thread/thread-source';

export const builtIn: CatalogEntries = {
  sources: [threadSource],
  sinks: [tableSink, httpSink, httpOnceSink],
  kinds: [syncKind],
};

/** Without plugins. */
export const catalog = new Catalog(builtIn);
