import { Parameters, type Queryable, replanned, tableOf } from '#database/statement';
import type { RecordWrite } from '../domain/record.js';

export interface AuthoredWrite extends RecordWrite {
  run: string | null;
  step: string | null;
}

/**
 * Common table expressions that add the versions, in order. `condition` may test `w.run`. A record's head row
 * numbers its versions, and heads are locked in one order, so writers take turns and cannot deadlock. Every version
 * has its head; the join is a full one only because Postgres cannot make that by comparing all pairs.
 */
export function recordWrites(
  writes: readonly AuthoredWrite[],
  parameters: Parameters,
  condition = 'true',
): string[] {
  const given = tableOf(parameters, 'w', writes, {
    model_id: ['uuid', ({ modelId }) => modelId],
    name: ['text', ({ name }) => name],
    attributes: ['text', ({ attributes }) => attributes],
    run: ['uuid', ({ run }) => run],
    step: ['text', ({ step }) => step],
  });
  const models = parameters.add([...new Set(writes.map(({ modelId }) => modelId))], 'uuid[]');
  return [
    `versions as materialized (
       select w.*, count(*) over (partition by model_id, name order by n desc) - 1 as later,
         count(*) over (partition by model_id, name order by n) = 1 as is_first
       from ${given} where ${condition}
         and model_id = any(array(select id from pawl.resources where id = any(${models}) for key share)))`,
    `heads as (
       insert into pawl.record_heads as h select model_id, name, later + 1 from versions where is_first order by 1, 2
       on conflict (model_id, name) do update set version = h.version + excluded.version returning *)`,
    `recorded as (
       insert into pawl.records (model_id, name, version, attributes, run_id, step, replaced_at)
       select v.model_id, v.name, h.version - later, attributes, run, step, case when later > 0 then now() end
       from versions v full join heads h on (h.model_id, h.name) = (v.model_id, v.name) returning model_id, name, version)`,
    `replaced as (
       update pawl.records set replaced_at = now() where ctid = any(array(
         select earlier.ctid from recorded r, lateral (select ctid from pawl.records
           where (model_id, name, version) = (r.model_id, r.name, r.version - 1) offset 0) earlier where r.version > 1)))`,
  ];
}

export async function writeRecords(on: Queryable, writes: readonly AuthoredWrite[]): Promise<void> {
  if (writes.length === 0) return;
  const parameters = new Parameters();
  await on.query(replanned(`with ${recordWrites(writes, parameters).join(', ')} select`), parameters.values);
}
