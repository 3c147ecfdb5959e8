import { Parameters, type Queryable, replanned, tableOf } from '#database/statement';
import type { RecordWrite } from '#models/domain/record';
import { recordWrites } from '#models/store/write-records';

export interface PreparedAnswer {
  /** Names the call of one delivery. */
  id: string;
  drive: string;
  deliveryKey: string;
  /** JSON text. */
  answer: string;
  writes: RecordWrite[];
}

const FIND = replanned<{ id: string; answer: string | null }>(
  `select id, case when sum(octet_length(answer)) over (order by n) - octet_length(answer) < 3000000 then answer end as answer
   from unnest($1::text[]) with ordinality given (id, n), lateral (select answer from pawl.prepared p where p.id = given.id offset 0) p`,
);

/** Null for an answer that is there, but past what one round should hold. */
export async function findPrepared(on: Queryable, ids: string[]): Promise<Map<string, string | null>> {
  return new Map((await on.query(FIND, [ids])).map(({ id, answer }) => [id, answer]));
}

/** Stores answers with their methods' records. Where two workers made one call, both get the answer that was stored first. */
export async function storePrepared(on: Queryable, answers: PreparedAnswer[]): Promise<string[]> {
  const parameters = new Parameters();
  const given = tableOf(parameters, 'g', answers, {
    id: ['text', ({ id }) => id],
    drive: ['uuid', ({ drive }) => drive],
    delivery_key: ['text', ({ deliveryKey }) => deliveryKey],
    answer: ['text', ({ answer }) => answer],
  });
  const writes = answers.flatMap((each) => each.writes.map((write) => ({ ...write, run: null, step: null })));
  const sql = `${writes.length > 0 ? `with ${recordWrites(writes, parameters).join(', ')}` : ''}
    insert into pawl.prepared as p select distinct on (id) id, drive, delivery_key, answer from ${given} order by id
    on conflict (id) do update set id = p.id returning id, case when xmax <> 0 then answer end as answer`;
  const rows = await on.query(replanned<{ id: string; answer: string | null }>(sql), parameters.values);
  const earlier = new Map(rows.map(({ id, answer }) => [id, answer]));
  return answers.map(({ id, answer }) => earlier.get(id) ?? answer);
}
