import { Switch } from '@mantine/core';
import { Rows3 } from 'lucide-react';
import type { StoredEvent } from 'pawl/client';
import { useState } from 'react';
import { LIVE_MS, usePages } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Details, Opener } from '../parts/details.js';
import { Empty } from '../parts/empty.js';
import { brief, moment } from '../parts/format.js';
import { FaultNotice } from '../parts/notice.js';
import { Facts, Labelled, Panel } from '../parts/page.js';
import { type Column, PagedTable } from '../parts/table.js';
import { When } from '../parts/when.js';

const titleOf = ({ type, op, error }: StoredEvent) => (error ? 'Malformed' : brief(type ?? op));

export function ThreadEvents({ name }: { name: string }) {
  const [isLive, setLive] = useState(true);
  const [open, setOpen] = useState<StoredEvent | null>(null);
  const pages = usePages(['events', name], (client, after) => client.events(name, { after, limit: 25 }), {
    every: isLive && !open ? LIVE_MS : undefined,
  });
  const columns: Column<StoredEvent>[] = [
    {
      title: 'Event',
      width: 124,
      cell: (event) => (
        <Opener onClick={() => setOpen(event)}>
          <span data-tone="bad" className={event.error ? 'toned' : undefined}>
            {titleOf(event)}
          </span>
        </Opener>
      ),
    },
    {
      title: 'Key',
      width: '12%',
      className: 'off-phone',
      cell: ({ key }) => <div className="clip">{brief(key ?? '–')}</div>,
    },
    {
      title: 'Data',
      cell: ({ op, data }) => (
        <div className="muted clip">
          <code>{op === 'delete' ? op : brief(data)}</code>
        </div>
      ),
    },
    {
      title: 'Appended',
      width: 96,
      className: 'number',
      cell: ({ appended_at }) => <When at={appended_at} />,
    },
  ];
  const empty = (
    <Empty icon={Rows3} title="No events yet" command={`echo '{"data":{"id":1}}' | pawl emit ${name}`}>
      Post events to <code>/api/v1/threads/{name}/events</code>, or send one from a terminal. It shows here at
      once.
    </Empty>
  );
  return (
    <Panel
      title="Recent events"
      tools={
        <Switch size="xs" label="Live" checked={isLive} onChange={(event) => setLive(event.target.checked)} />
      }
    >
      <PagedTable pages={pages} columns={columns} keyOf={({ position }) => position} empty={empty} />
      {open && (
        <Details title={titleOf(open)} onClose={() => setOpen(null)}>
          {open.error && <FaultNotice fault={open.error} />}
          <Facts
            facts={[
              ['Appended', moment(open.appended_at)],
              ['Operation', open.op],
              ['Key', open.key],
              ['Id', open.id],
              ['Position', open.position],
            ]}
          />
          <Labelled label="Data">
            <JsonCode value={open.data} height={720} />
          </Labelled>
        </Details>
      )}
    </Panel>
  );
}
