import { useDebouncedValue } from '@mantine/hooks';
import { Boxes, Search } from 'lucide-react';
import type { DataRecord } from 'pawl/client';
import { useState } from 'react';
import { Link } from 'wouter';
import { CALM_MS, usePages } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Details, Opener } from '../parts/details.js';
import { Empty } from '../parts/empty.js';
import { brief } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Panel } from '../parts/page.js';
import { SearchBox } from '../parts/search-box.js';
import { type Column, PagedTable, Pager } from '../parts/table.js';
import { When } from '../parts/when.js';
import { withQuery } from '../shell/location.js';

export function ModelData({ name: model }: { name: string }) {
  const [typed, setTyped] = useState('');
  const [sought] = useDebouncedValue(typed, 200);
  const [open, setOpen] = useState<string | null>(null);
  const pages = usePages(
    ['data', model, sought],
    (client, after) => client.data(model, { name: sought || undefined, after, limit: 25 }),
    { every: CALM_MS },
  );
  const columns: Column<DataRecord>[] = [
    {
      title: 'Record',
      width: '24%',
      cell: ({ name }) => <Opener onClick={() => setOpen(name)}>{name}</Opener>,
    },
    { title: 'Version', width: 80, className: 'number', cell: ({ version }) => version },
    {
      title: 'Attributes',
      className: 'off-phone after-number',
      cell: ({ attributes }) => (
        <div className="muted clip">
          <code>{brief(attributes)}</code>
        </div>
      ),
    },
    { title: 'Written', width: 96, className: 'number', cell: ({ createdAt }) => <When at={createdAt} /> },
  ];
  const empty = (
    <Empty icon={sought ? Search : Boxes} title={sought ? 'No record has this name' : 'No data yet'}>
      {sought
        ? 'Give the whole name.'
        : 'A method with "writes" keeps a record each time that it runs. Guards read those records to know what is done.'}
    </Empty>
  );
  return (
    <Panel title="Records" tools={<SearchBox label="Find by name" value={typed} onChange={setTyped} />}>
      <PagedTable pages={pages} columns={columns} keyOf={({ id }) => id} empty={empty} />
      {open !== null && (
        <Details title={`Versions of ${open}`} onClose={() => setOpen(null)}>
          <Versions model={model} name={open} />
        </Details>
      )}
    </Panel>
  );
}

function Versions({ model, name }: { model: string; name: string }) {
  const pages = usePages(
    ['versions', model, name],
    (client, after) => client.data(model, { name, after, limit: 10 }),
    { every: CALM_MS },
  );
  const show = ({ id, version, createdAt, attributes, run, step }: DataRecord) => (
    <div key={id} className="stack tight">
      <div className="row apart">
        <span className="strong">Version {version}</span>
        <span className="muted small">
          <When at={createdAt} />, by{' '}
          {run ? (
            <Link
              className="link strong"
              style={{ textDecoration: 'underline' }}
              href={withQuery(`/runs/${run}`, { step })}
            >
              the step {step}
            </Link>
          ) : (
            'a transform'
          )}
        </span>
      </div>
      <JsonCode value={attributes} height={260} />
    </div>
  );
  return (
    <>
      <Loaded query={pages.query}>{({ items }) => items.map(show)}</Loaded>
      <Pager {...pages} />
    </>
  );
}
