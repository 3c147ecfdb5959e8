import './ledger.css';
import { Button, SegmentedControl } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { CircleCheck, Search } from 'lucide-react';
import type { AutomationStatus, LedgerCause, LedgerEntry, LedgerQuery } from 'pawl/client';
import { useState } from 'react';
import { CALM_MS, LIVE_MS, usePages, useRead } from '../api/reading.js';
import { Opener } from '../parts/details.js';
import { Empty } from '../parts/empty.js';
import { brief, several, whole } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Panel } from '../parts/page.js';
import { SearchBox } from '../parts/search-box.js';
import { LedgerChips, openCount, Status } from '../parts/status.js';
import { type Column, PagedTable } from '../parts/table.js';
import { When } from '../parts/when.js';
import { useQueryString } from '../shell/location.js';
import { EntryDetails } from './entry-details.js';
import { GroupActions, ReplayAll } from './group-actions.js';
import { MEANINGS, whyOf } from './wording.js';

/** Counting by cause reads an index of every open item, so a larger ledger is counted less often. */
const LARGE = 50_000;

const VIEWS = [
  { value: 'open', label: 'Open' },
  { value: 'resolved', label: 'Resolved' },
];

export function LedgerTab({ status, mayWrite }: { status: AutomationStatus; mayWrite: boolean }) {
  const { name, ledger } = status;
  const [query, setQuery] = useQueryString();
  const typed = query.get('key') ?? '';
  const [key] = useDebouncedValue(typed, 200);
  const isResolved = query.get('view') === 'resolved';
  const causes = useRead(['causes', name], (client) => client.ledgerCauses(name), {
    every: openCount(ledger) > LARGE ? 3 * CALM_MS : LIVE_MS,
  });
  const group = isResolved
    ? undefined
    : causes.data?.items.find(
        ({ cause, state }) => cause === query.get('cause') && state === query.get('state'),
      );
  const filter: LedgerQuery = {
    state: isResolved ? 'resolved' : group?.state,
    cause: group?.cause,
    key: key || undefined,
  };
  const pages = usePages(
    ['ledger', name, filter.state, filter.cause, key],
    (client, after) => client.ledger(name, { ...filter, after, limit: 25 }),
    { every: LIVE_MS },
  );
  const [open, setOpen] = useState<LedgerEntry | null>(null);
  const select = (chosen?: LedgerCause) =>
    setQuery({ cause: chosen?.cause, state: chosen?.state, key: null, view: null });

  const columns: Column<LedgerEntry>[] = [
    {
      title: 'Key',
      width: '24%',
      cell: (entry) => <Opener onClick={() => setOpen(entry)}>{brief(entry.item_key)}</Opener>,
    },
    { title: 'State', width: 116, cell: ({ state }) => <Status state={state} /> },
    group
      ? {
          title: 'Payload',
          className: 'off-phone',
          cell: ({ op, payload }) => (
            <div className="muted clip">
              <code>{op === 'delete' ? op : brief(payload)}</code>
            </div>
          ),
        }
      : {
          title: 'Why',
          className: 'off-phone',
          cell: (entry) => <div className="muted clip">{whyOf(entry)}</div>,
        },
    { title: 'Updated', width: 92, className: 'number', cell: ({ updated_at }) => <When at={updated_at} /> },
  ];
  const tools = (
    <>
      <SearchBox
        label="Find by key"
        value={typed}
        onChange={(text) => setQuery({ key: text, cause: null, state: null })}
      />
      <SegmentedControl
        aria-label="Show"
        data={VIEWS}
        value={isResolved ? 'resolved' : 'open'}
        onChange={(view) => setQuery({ view })}
      />
    </>
  );
  const hasCauses = openCount(ledger) > 0;
  return (
    <div className={hasCauses ? 'columns ledger' : undefined}>
      {hasCauses && (
        <Panel title="Causes" tools={mayWrite && <ReplayAll status={status} />}>
          <div className="causes">
            <button
              type="button"
              className="plain cause"
              aria-pressed={!group && !isResolved}
              onClick={() => select()}
            >
              <span className="row apart strong">
                Every cause <span>{whole(openCount(ledger))}</span>
              </span>
              <LedgerChips counts={ledger} />
            </button>
            <Loaded query={causes}>
              {({ items }) =>
                items.map((each) => (
                  <Cause
                    key={each.state + each.cause}
                    group={each}
                    isChosen={each === group}
                    onChoose={() => select(each)}
                  />
                ))
              }
            </Loaded>
          </div>
        </Panel>
      )}
      <Panel title={group ? several(group.count, `${group.state} item`) : 'Items'} tools={tools}>
        {group && (
          <div className="stack tight padded" style={{ borderBottom: '1px solid var(--line)' }}>
            <p className="wrap strong">{whyOf(group)}</p>
            <p className="muted small">{MEANINGS[group.state]}</p>
            {mayWrite && <GroupActions name={name} group={group} />}
          </div>
        )}
        <PagedTable
          pages={pages}
          columns={columns}
          keyOf={({ delivery_key }) => delivery_key}
          empty={<Nothing sought={key} isResolved={isResolved} onSwitch={(view) => setQuery({ view })} />}
        />
      </Panel>
      {open && <EntryDetails name={name} opened={open} mayWrite={mayWrite} onClose={() => setOpen(null)} />}
    </div>
  );
}

function Cause({
  group,
  isChosen,
  onChoose,
}: {
  group: LedgerCause;
  isChosen: boolean;
  onChoose: () => void;
}) {
  return (
    <button type="button" className="plain cause" aria-pressed={isChosen} onClick={onChoose}>
      <span className="row" style={{ flexWrap: 'nowrap' }}>
        <Status state={group.state} />
        <code className="clip" style={{ flex: 1 }}>
          {group.error?.code ?? group.reason}
        </code>
        <span className="strong">{whole(group.count)}</span>
      </span>
      <span className="why muted small">{whyOf(group)}</span>
    </button>
  );
}

function Nothing({
  sought,
  isResolved,
  onSwitch,
}: {
  sought: string;
  isResolved: boolean;
  onSwitch: (view: string) => void;
}) {
  const [view, other] = isResolved ? ['resolved', 'open'] : ['open', 'resolved'];
  if (sought) {
    return (
      <Empty
        icon={Search}
        title={`No ${view} item has this key`}
        action={<Button onClick={() => onSwitch(other)}>Look among the {other}</Button>}
      >
        Give the whole key; a composite one reads like <code>["eu",7]</code>. A record that was delivered at
        its first attempt leaves no item.
      </Empty>
    );
  }
  return (
    <Empty icon={CircleCheck} title={isResolved ? 'Nothing has been resolved lately' : 'The ledger is clear'}>
      {isResolved
        ? 'Items that were delivered after a failure, or discarded, stay here for a while.'
        : 'A record that cannot be delivered waits here with its payload and its error, while the rest flow on.'}
    </Empty>
  );
}
