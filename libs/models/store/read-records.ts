import type { List } from '#client/answers';
import type { DataRecord } from '#client/run-answers';
import { Parameters, type Queryable, replanned, tableOf } from '#database/statement';
import { parseJson } from '#expression/json';

type Row = Omit<DataRecord, 'attributes' | 'createdAt'> & { attributes: string; createdAt: Date };

const COLUMNS = 'r.id, r.name, r.version, r.attributes, r.created_at as "createdAt", r.run_id as run, r.step';
const PAGE_BYTES = 8 * 1024 * 1024;

/** The columns of rows in this order. Past a page's bytes, `attributes` is null. */
const fitting = (order: string) => `id, name, version, "createdAt", run, step, case
  when sum(octet_length(attributes)) over (order by ${order}) - octet_length(attributes) < ${PAGE_BYTES} then attributes end as attributes`;

function recordOf({ id, name, version, attributes, createdAt, run, step }: Row): DataRecord {
  return {
    id,
    name,
    version,
    attributes: parseJson(attributes),
    createdAt: createdAt.toISOString(),
    run,
    step,
  };
}

export interface RecordQuestion {
  principal: string;
  model: string;
  name: string;
  /** Null for the latest. */
  version: number | null;
}

/**
 * For each question the record and its size, with null for none; undefined if the principal sees no such model, and
 * `later` past what one answer should hold.
 */
export async function findRecords(on: Queryable, questions: RecordQuestion[]) {
  const parameters = new Parameters();
  const given = tableOf(parameters, 'q', questions, {
    principal: ['text', ({ principal }) => principal],
    model: ['text', ({ model }) => model],
    name: ['text', ({ name }) => name],
    version: ['int', ({ version }) => version],
  });
  const sql = `select n, ${fitting('n')} from (select q.n, ${COLUMNS} from ${given}
    join pawl.resources m on m.collection = 'models' and m.name = q.model and pawl.rank_of(q.principal, m.id, m.owner) > 0
    left join lateral (
      select * from pawl.records where model_id = m.id and name = q.name collate "C"
        and version between coalesce(q.version, 1) and coalesce(q.version, 2147483647) order by version desc limit 1) r on true) found`;
  const rows = new Map(
    (await on.query(replanned<Row & { n: number }>(sql), parameters.values)).map((row) => [row.n, row]),
  );
  return questions.map((_, index) => {
    const row = rows.get(index + 1);
    if (row?.id && row.attributes === null) return 'later';
    return (
      row && (row.id ? { record: recordOf(row), bytes: row.attributes.length } : { record: null, bytes: 0 })
    );
  });
}

const page = (rows: string, order: string) =>
  replanned<Row>(`select ${fitting(order)} from (${rows} limit $3 + 1) page order by ${order}`);

const LATEST = page(
  `select ${COLUMNS} from pawl.record_heads h, lateral (select * from pawl.records
     where (model_id, name, version) = (h.model_id, h.name, h.version) offset 0) r
   where h.model_id = $1 and h.name > $2 order by h.name`,
  'name',
);
const VERSIONS = page(
  `select ${COLUMNS} from pawl.records r where model_id = $1 and name = $4 and version < $2::bigint order by version desc`,
  'version desc',
);

/** The latest version of each record in order of name or, with a `name`, its versions from the newest. */
export async function listRecords(
  on: Queryable,
  modelId: string,
  { name, after, limit }: { name?: string; after?: string; limit: number },
): Promise<List<DataRecord>> {
  const rows = await (name === undefined
    ? on.query(LATEST, [modelId, after ?? '', limit])
    : on.query(VERSIONS, [modelId, after ?? 2 ** 31, limit, name]));
  const items = rows
    .filter(({ attributes }) => attributes !== null)
    .slice(0, limit)
    .map(recordOf);
  const last = items.at(-1);
  return {
    items,
    next: last && items.length < rows.length ? String(name === undefined ? last.name : last.version) : null,
  };
}
