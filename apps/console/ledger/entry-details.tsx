import type { LedgerEntry } from 'pawl/client';
import { LIVE_MS, useRead } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Details } from '../parts/details.js';
import { brief, moment, several } from '../parts/format.js';
import { FaultNotice, Notice } from '../parts/notice.js';
import { Facts, Labelled } from '../parts/page.js';
import { LOOKS, Status } from '../parts/status.js';
import { When } from '../parts/when.js';
import { Settle } from './group-actions.js';
import { whyOf } from './wording.js';

const MOST_OF_RECORD = 50;

interface Props {
  name: string;
  opened: LedgerEntry;
  mayWrite: boolean;
  onClose: () => void;
}

export function EntryDetails({ name, opened, mayWrite, onClose }: Props) {
  const key = opened.item_key;
  const { data } = useRead(
    ['record', name, key],
    (client) => client.ledger(name, { key, limit: MOST_OF_RECORD }),
    { every: LIVE_MS },
  );
  const record = data?.items ?? [opened];
  const place = record.findIndex(({ delivery_key }) => delivery_key === opened.delivery_key);
  const entry = record[place] ?? opened;
  const isGone = place < 0 && !data?.next && opened.expires_at === null;
  const holds = place >= 0 && entry.state !== 'dead';
  const behind = record.filter(
    ({ state, drive }, index) => holds && index > place && state !== 'dead' && drive === entry.drive,
  );
  const alike = record.filter(({ state }) => state === entry.state).length;

  if (isGone) {
    return (
      <Details title={`Record ${key}`} onClose={onClose}>
        <Notice tone="good" title="This item is resolved">
          <p>The list of resolved items says how.</p>
        </Notice>
      </Details>
    );
  }
  return (
    <Details title={`Record ${key}`} onClose={onClose}>
      {entry.error ? (
        <FaultNotice fault={entry.error} tone={LOOKS[entry.state][0]} />
      ) : (
        entry.reason && <Notice tone="info">{whyOf(entry)}</Notice>
      )}
      <Choices
        name={name}
        entry={entry}
        mayWrite={mayWrite}
        subject={alike > 1 ? `this record's ${entry.state} items` : 'this item'}
      />
      <Facts
        facts={[
          ['State', <Status key="state" state={entry.state} />],
          ['Operation', entry.op],
          ['Attempts', entry.attempts],
          ['Next attempt', entry.next_attempt_at && <When at={entry.next_attempt_at} isDue />],
          ['Updated', moment(entry.updated_at)],
          ['Kept until', entry.expires_at && moment(entry.expires_at)],
          ['Drive', entry.drive !== 'main' && entry.drive],
          ['Delivery key', <code key="key">{entry.delivery_key}</code>],
        ]}
      />
      {entry.payload !== null && (
        <Labelled label="Payload">
          <JsonCode value={entry.payload} />
        </Labelled>
      )}
      {behind.length > 0 && (
        <Labelled
          label={`Waiting behind it: ${several(behind.length, 'later change')}${data?.next ? ', and more' : ''}`}
        >
          <div className="panel divided">
            {behind.map(({ delivery_key, op, payload }) => (
              <div key={delivery_key} className="clip" style={{ padding: '8px 12px' }}>
                <code>{op === 'delete' ? op : brief(payload)}</code>
              </div>
            ))}
          </div>
        </Labelled>
      )}
    </Details>
  );
}

function Choices({
  name,
  entry: { state, item_key },
  mayWrite,
  subject,
}: {
  name: string;
  entry: LedgerEntry;
  mayWrite: boolean;
  subject: string;
}) {
  const settling = {
    name,
    subject,
    input: { keys: [item_key], states: [state] },
    isUncertain: state === 'uncertain',
  };
  if (state === 'uncertain') {
    return (
      <div className="panel stack tight padded">
        <h3>Did it arrive?</h3>
        <p>
          It was sent, but no sure answer came back. This sink must not get anything twice, so Pawl will not
          send it again by itself. Look for it in the destination, then choose. Later changes of this record
          wait until you do.
        </p>
        {mayWrite && (
          <div className="row">
            <Settle {...settling} command="discard" label="It arrived: discard" />
            <Settle {...settling} command="replay" label="It did not: send again" />
          </div>
        )}
      </div>
    );
  }
  if (!mayWrite || (state !== 'dead' && state !== 'retrying')) return null;
  return (
    <div className="row">
      <Settle {...settling} command="replay" isPrimary />
      {state === 'dead' && <Settle {...settling} command="discard" />}
    </div>
  );
}
