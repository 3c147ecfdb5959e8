import { Button, Popover } from '@mantine/core';
import { Server } from 'lucide-react';
import type { HealthIssue, ServiceReplica } from 'pawl/client';
import { useRead } from '../api/reading.js';
import { several } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { type Column, Table } from '../parts/table.js';
import { When } from '../parts/when.js';

const COLUMNS: Column<ServiceReplica>[] = [
  { title: 'Service', width: 104, cell: ({ service }) => <span className="strong">{service}</span> },
  { title: 'Instance', cell: ({ instance }) => <div className="muted clip">{instance ?? '–'}</div> },
  { title: 'Started', width: 92, className: 'number', cell: ({ started_at }) => <When at={started_at} /> },
];

/** A busy replica may miss a roll call, so only the health check says that a service is down. */
export function Services({ issues = [] }: { issues?: HealthIssue[] }) {
  const replicas = useRead(['services'], (client) => client.services(), { every: 10_000 });
  const down = issues.filter(({ code }) => code === 'service_down').length;
  const up =
    replicas.data && !replicas.error ? `${several(replicas.data.items.length, 'replica')} up` : 'Services';
  return (
    <Popover position="bottom-end" shadow="md" width="min(400px, 94vw)" trapFocus returnFocus>
      <Popover.Target>
        <Button
          data-tone={down || replicas.error ? 'bad' : 'good'}
          leftSection={<Server className="toned" />}
        >
          {down ? `${several(down, 'service')} down` : up}
        </Button>
      </Popover.Target>
      <Popover.Dropdown p={0} className="small">
        <Loaded query={replicas}>
          {({ items }) => (
            <Table
              rows={items}
              columns={COLUMNS}
              keyOf={({ service, started_at, instance }) => service + started_at + instance}
            />
          )}
        </Loaded>
      </Popover.Dropdown>
    </Popover>
  );
}
