import { syncKind } from '#automation/kinds/domain/sync';
import type { CatalogEntries } from '#plugin/catalog';
import { filePorts } from '#ports/file/ports';
import { httpPorts } from '#ports/http/ports';
import { natsPorts } from '#ports/nats/ports';
import { postgresPorts } from '#ports/postgres/ports';
import { threadPorts } from '#ports/thread/ports';
import { workflowPorts } from '#ports/workflow/ports';

const technologies: Pick<CatalogEntries, 'sources' | 'sinks'>[] = [
  threadPorts,
  postgresPorts,
  httpPorts,
  filePorts,
  natsPorts,
  workflowPorts,
];

export const builtIn: CatalogEntries = {
  sources: technologies.flatMap(({ sources }) => sources),
  sinks: technologies.flatMap(({ sinks }) => sinks),
  kinds: [syncKind],
};
