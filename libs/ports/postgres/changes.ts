import pg from 'pg';
import {
  ExactNumber,
  setMember,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
} from '#expression/json';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { fieldFault } from './fit.js';
import type { Table } from './table.js';

/** One way to change the table, for a JSON array of rows that all have the same fields. */
export interface Shape {
  isDelete: boolean;
  /** `rows` is SQL for the JSON array. */
  sql: (rows: string) => string;
  /** The same for rows that are all new. It fails if one is not. */
  insertSql?: (rows: string) => string;
}

export interface Change {
  /** The item's index in the write. */
  index: number;
  /** The record, whose changes keep their order. */
  record: string;
  /** The row's key. */
  target: string;
  shape: Shape;
  json: string;
}

const WHOLE_DECIMAL = /\.0+[,}]/;
const MOST_SHAPES = 1000;
const list = (fields: readonly string[], prefix = '') =>
  fields.map((field) => prefix + pg.escapeIdentifier(field)).join(', ');

/** Turns items into changes of one table. */
export class ChangeMaker {
  readonly #shapes = new Map<string, Shape | Outcome>();
  readonly #delete: Shape;
  #last: { fields: readonly string[]; shape: Shape | Outcome } | undefined;

  constructor(
    readonly table: Table,
    private readonly key: readonly string[],
  ) {
    const sql = (rows: string) =>
      `delete from ${table.sql} t using ${this.source(key, rows)} where ${this.#sameKey('t')}`;
    this.#delete = { isDelete: true, sql };
  }

  /** The change, or the outcome of an item that needs no statement to be settled. */
  toChange({ op, key, ref, body, fields }: WriteItem, index: number): Change | Outcome {
    const target = ref ?? key;
    if (op === 'delete') {
      const json = this.#keyRow(target);
      return json === null ? SKIPPED : { index, record: key, target, shape: this.#delete, json };
    }
    if (!fields) return refused('invalid_record', 'A record for a table must be an object of columns');
    if (fields !== this.#last?.fields) this.#last = { fields, shape: this.#shapeOf(fields) };
    const { shape } = this.#last;
    if ('status' in shape) return shape;
    const json = WHOLE_DECIMAL.test(body) ? this.#withPlainIntegers(body) : body;
    return { index, record: key, target, shape, json };
  }

  /** One change with the effect of two upserts of the same row. */
  merge(earlier: Change, later: Change): Change {
    if (earlier.shape === later.shape) return later;
    const row = { ...(parseJson(earlier.json) as JsonObject), ...(parseJson(later.json) as JsonObject) };
    return { ...later, shape: this.#shapeOf(Object.keys(row)) as Shape, json: stringifyJson(row) };
  }

  /** Postgres refuses 10.0 for an integer column, though some languages write every number that way. */
  #withPlainIntegers(body: string): string {
    const row = parseJson(body) as JsonObject;
    for (const [field, value] of Object.entries(row)) {
      if (!(value instanceof ExactNumber) || !this.table.columns.get(field)!.isInteger) continue;
      setMember<Json>(row, field, /^(-?\d+)\.0+$/.exec(value.text)?.[1] ?? value);
    }
    return stringifyJson(row);
  }

  /** Null for a key that no row of this table can have. */
  #keyRow(target: string): string | null {
    let values: Json = [target];
    try {
      if (this.key.length > 1) values = parseJson(target);
    } catch {
      return null;
    }
    if (!Array.isArray(values) || values.length !== this.key.length) return null;
    return stringifyJson(Object.fromEntries(values.map((value, index) => [this.key[index]!, value])));
  }

  #shapeOf(fields: readonly string[]): Shape | Outcome {
    const id = JSON.stringify(fields.toSorted());
    if (this.#shapes.size >= MOST_SHAPES) this.#shapes.clear();
    const shape = this.#shapes.get(id) ?? this.#upsert(fields);
    this.#shapes.set(id, shape);
    return shape;
  }

  #upsert(fields: readonly string[]): Shape | Outcome {
    const { table, key } = this;
    const fault = fields.map((field) => fieldFault(table, field)).find(Boolean);
    if (fault) return refused(fault.code, fault.message);
    const values = fields.filter((field) => !key.includes(field));
    const assign = (from: string) => `set (${list(values)}) = row(${list(values, `${from}.`)})`;
    const insert = `insert into ${table.sql} (${list(fields)}) overriding system value select * from`;
    const onConflict = `on conflict (${list(key)}) do ${values.length > 0 ? `update ${assign('excluded')}` : 'nothing'}`;
    if (![...table.columns.values()].some(({ name, isRequired }) => isRequired && !fields.includes(name))) {
      const insertSql = (rows: string) => `${insert} ${this.source(fields, rows)}`;
      return { isDelete: false, insertSql, sql: (rows) => `${insertSql(rows)} ${onConflict}` };
    }
    // An upsert checks NOT NULL on the row it would insert, even if that row exists. So update first.
    const existing =
      values.length > 0
        ? `update ${table.sql} t ${assign('r')} from r where ${this.#sameKey('t')} returning ${list(key, 't.')}`
        : `select ${list(key, 't.')} from ${table.sql} t join r on ${this.#sameKey('t')}`;
    const sql = (rows: string) =>
      `with r as (select * from ${this.source(fields, rows)}), existing as (${existing})
       ${insert} r where not exists (select from existing e where ${this.#sameKey('e')}) ${onConflict}`;
    return { isDelete: false, sql };
  }

  /** Postgres converts each JSON value with its column's own input function, so nothing is rounded on the way. */
  source(fields: readonly string[], rows: string): string {
    const columns = fields.map(
      (field) => `${pg.escapeIdentifier(field)} ${this.table.columns.get(field)!.type}`,
    );
    return `json_to_recordset(${rows}) r (${columns.join(', ')})`;
  }

  #sameKey(alias: string): string {
    return `(${list(this.key, `${alias}.`)}) = (${list(this.key, 'r.')})`;
  }
}

/**
 * The fewest statements that leave the table as the changes would in order: for each row its delete, if any,
 * then one upsert that sums up those after it.
 */
export function collapse(changes: readonly Change[], maker: ChangeMaker): Map<Shape, string[]> {
  const deletes = new Map<string, Change>();
  const upserts = new Map<string, Change>();
  for (const change of changes) {
    const { target } = change;
    if (change.shape.isDelete) {
      deletes.set(target, change);
      upserts.delete(target);
    } else {
      const earlier = upserts.get(target);
      upserts.set(target, earlier ? maker.merge(earlier, change) : change);
    }
  }
  const statements = new Map<Shape, string[]>();
  for (const { shape, json } of [...deletes.values(), ...upserts.values()]) {
    if (!statements.get(shape)?.push(json)) statements.set(shape, [json]);
  }
  return statements;
}
