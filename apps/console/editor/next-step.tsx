import { Button } from '@mantine/core';
import { Link } from 'wouter';
import { useRead } from '../api/reading.js';
import { ReplayAll } from '../ledger/group-actions.js';
import { several } from '../parts/format.js';
import { Notice } from '../parts/notice.js';
import { navigate } from '../shell/location.js';

/** A corrected document does nothing for the items that are dead already. */
export function NextStep({ name }: { name: string }) {
  const { data: status } = useRead(['status', name], (client) => client.status(name));
  if (!status?.ledger.dead) return null;
  const ledger = `/automations/${name}/ledger`;
  return (
    <Notice tone="good">
      <div className="row apart">
        <p>
          The change is in force. The ledger still has {several(status.ledger.dead, 'dead item')}, which a
          replay sends through it.
        </p>
        <div className="row">
          <Button component={Link} href={ledger}>
            Open ledger
          </Button>
          <ReplayAll status={status} isPrimary onDone={() => navigate(ledger)} />
        </div>
      </div>
    </Notice>
  );
}
