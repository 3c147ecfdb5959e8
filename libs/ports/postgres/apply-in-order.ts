import pg from 'pg';
import { NOT_SENT, type Outcome } from '#plugin/outcome';
import type { Change, Shape } from './changes.js';
import { CONTENDED_STATES, DRIVE_STATES, POLICY_MESSAGE, rowOutcome } from './row-fault.js';
import type { Table } from './table.js';

/** With 1% of rows bad, six chunks in seven pass whole. */
const CHUNK_ROWS = 16;
/** After this many locked rows the rest is left for later, since each costs a lock time-out. */
const MOST_CONTENDED = 32;

type Report = [position: number, state: string, message: string, detail: string];

/**
 * Applies changes one after another, so that each bad row fails alone. It takes one round trip: a block in
 * the server tries each chunk under a savepoint, and the rows of a chunk that fails one by one.
 * Answers with the outcomes of the changes that were not applied.
 */
export async function applyInOrder(
  session: pg.ClientBase,
  changes: readonly Change[],
  table: Table,
): Promise<Map<Change, Outcome>> {
  const shapes = [...new Set(changes.map(({ shape }) => shape))];
  const chunks = encodeChunks(changes, shapes);
  // A block takes no parameters, so the rows reach it, and its report leaves, as settings of the transaction.
  await session.query(
    `select length(set_config('pawl.chunks', $1, true)), set_config('lock_timeout', '10ms', true)`,
    [table.takesAnyText ? chunks : escapeBeyondAscii(chunks)],
  );
  const results = await session.query(
    `do ${pg.escapeLiteral(block(shapes))}; select current_setting('pawl.report')::json as report`,
  );
  const { report } = (results as unknown as pg.QueryResult<{ report: Report[] }>[])[1]!.rows[0]!;
  return new Map(
    report.map(([position, state, message, detail]) => {
      const change = changes[position]!;
      return [change, state === '' ? NOT_SENT : rowOutcome({ state, message, detail }, change)];
    }),
  );
}

/** A line for each chunk: its shape, its records' numbers, its rows. JSON text holds no tab or line break. */
function encodeChunks(changes: readonly Change[], shapes: Shape[]): string {
  const records = new Map<string, number>();
  const lines: string[] = [];
  let chunk: Change[] = [];
  const flush = () => {
    const numbers = chunk.map(({ record }) => records.get(record));
    lines.push(
      [shapes.indexOf(chunk[0]!.shape), `{${numbers.join()}}`, ...chunk.map(({ json }) => json)].join('\t'),
    );
    chunk = [];
  };
  for (const change of changes) {
    records.getOrInsert(change.record, records.size);
    const clashes = chunk.some(({ shape, target }) => shape !== change.shape || target === change.target);
    if (clashes || chunk.length === CHUNK_ROWS) flush();
    chunk.push(change);
  }
  flush();
  return lines.join('\n');
}

/** Leaves a character that the database's encoding lacks to fail its own row, not the whole parameter. */
function escapeBeyondAscii(json: string): string {
  return json.replaceAll(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function block(shapes: Shape[]): string {
  const apply = (most: number) => {
    const cases = shapes.map(
      (shape, index) => `when '${index}' then ${shape.sql('pawl_block.rows::json', most)};`,
    );
    return `case parts[1] ${cases.join('\n')} end case;`;
  };
  return `
    #variable_conflict use_column
    <<pawl_block>>
    declare
      chunk text; parts text[]; records int[]; rows text; detail text;
      position int := 0; held int[] := '{}'; report json[] := '{}';
    begin
      -- What fails without any row is no row's fault, and ends the block.
      rows := '[]';
      for shape in 0 .. ${shapes.length - 1} loop
        parts := array[shape::text];
        ${apply(1)}
      end loop;
      foreach chunk in array string_to_array(current_setting('pawl.chunks'), E'\\n') loop
        parts := string_to_array(chunk, E'\\t');
        records := parts[2]::int[];
        if cardinality(records) > 1 and not records && held and cardinality(held) < ${MOST_CONTENDED} then
          begin
            rows := '[' || array_to_string(parts[3:], ',') || ']';
            ${apply(CHUNK_ROWS)}
            position := position + cardinality(records);
            continue;
          exception when others or assert_failure then null;
          end;
        end if;
        for i in 1 .. cardinality(records) loop
          if records[i] = any(held) or cardinality(held) >= ${MOST_CONTENDED} then
            report := report || json_build_array(position, '', '', '');
          else
            begin
              rows := '[' || parts[i + 2] || ']';
              ${apply(1)}
            exception when others or assert_failure then
              if sqlstate ~ '${DRIVE_STATES}' and sqlerrm !~ '${POLICY_MESSAGE}' then raise; end if;
              if sqlstate ~ '${CONTENDED_STATES}' then held := held || records[i]; end if;
              get stacked diagnostics detail = pg_exception_detail;
              report := report || json_build_array(position, sqlstate, left(sqlerrm, 1000), left(detail, 500));
            end;
          end if;
          position := position + 1;
        end loop;
      end loop;
      perform set_config('pawl.report', array_to_json(report)::text, true);
    end`;
}
