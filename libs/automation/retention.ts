import { type Expiry, retention } from '#database/expiry';
import { LIMITS } from '#documents/domain/limits';
import { NEEDLESS_DELIVERED_KEYS } from './ledger/store/delivered-keys.js';
import { OPEN } from './ledger/store/sql.js';

const PREPARED_DAYS = 7;

/** For each table, which of its rows have served their time. Open ledger rows never do. */
export const expiredOfAutomations = (oldest = `now() - ${retention(LIMITS.retentionMs)}`): Expiry => ({
  prepared: `created_at < now() - interval '${PREPARED_DAYS} days' and not exists (
    select from pawl.ledger l where l.drive_id = t.drive_id and l.delivery_key = t.delivery_key and ${OPEN})
    and not exists (select from pawl.drives d where d.id = t.drive_id and (d.paused or d.phase <> 'active'))`,
  ledger: 'expires_at < now()',
  delivered_keys: NEEDLESS_DELIVERED_KEYS,
  activity: 'expires_at < now()',
  thread_ids: 'expires_at < now()',
  commands: `state <> 'pending' and created_at < ${oldest}`,
  receipts: `receipt_set = any(array(select receipt_set from pawl.retired_receipts where retired_at < ${oldest}))`,
  retired_receipts: `retired_at < ${oldest} and not exists (select from pawl.receipts r where r.receipt_set = t.receipt_set)`,
  connection_rates: `next_at < now() - interval '1 hour'`,
  command_streams: 'not exists (select from pawl.commands c where c.automation = t.automation)',
  grants: 'not exists (select from pawl.holdings h where h.id = t.resource_id)',
});
