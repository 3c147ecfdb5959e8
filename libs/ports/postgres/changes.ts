import pg from 'pg';
import { joinToBytes } from '#delivery/domain/join-to-bytes';
import {
  ExactNumber,
  memberOf,
  setMember,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
} from '#expression/json';
import { keyText } from '#plugin/key';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { collapse, deletesFirst } from './domain/collapse.js';
import { columnsOf } from './domain/columns.js';
import { ambiguousDate } from './domain/dates.js';
import { plainKeys } from './domain/key-spelling.js';
import { WRAPPED_NULL } from './domain/values.js';
import { fieldFault } from './fit.js';
import type { Mode, Table } from './table.js';

/** One way to change the table, for a JSON array of rows that all have the same fields. */
export interface Shape {
  isDelete: boolean;
  /** The columns that it writes. */
  fields: readonly string[];
  /** `rows` is SQL for the JSON array. Postgres expects 100 unless told `most`, and would scan a small table for one. */
  sql: (rows: string, most: number) => string;
  /** A query that gives the rows for an insert, or `only` some fields, as their columns would hold them. */
  select: (rows: string[], only?: readonly string[]) => { text: string; values: Buffer[] };
  /** Where an insert can stand for it: what goes before `select`, and the clause that makes it an upsert. */
  insert?: { into: string; onConflict: string };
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

/** Rows as the parameter of a shape's `sql`. */
export const jsonArray = (rows: readonly string[]) => joinToBytes(rows, ',', '[', ']');

const unwrapNull = (json: string) =>
  `case when starts_with(${json}::text, '{"$json"') and ${json}::text ~ ${pg.escapeLiteral(WRAPPED_NULL)} then ${json} -> '$json' else ${json} end`;

/** Turns items into changes of one table. */
export class ChangeMaker {
  readonly #shapes = new Map<string, Shape | Outcome>();
  readonly #delete: Shape;
  readonly #dated: string[];
  readonly #plainKeys: RegExp | null;
  #last: { fields: readonly string[]; shape: Shape | Outcome } | undefined;

  constructor(
    readonly table: Table,
    private readonly key: readonly string[],
    private readonly mode: Mode,
  ) {
    const sql = (rows: string, most: number) =>
      `delete from ${table.sql} t using (select * from ${this.source(key, rows, 'plainType')} limit ${most}) r where ${this.#sameKey('t')}`;
    this.#delete = { isDelete: true, fields: [], select: this.#selector(key), sql };
    this.#dated = [...table.columns.values()].filter(({ hasDates }) => hasDates).map(({ name }) => name);
    this.#plainKeys = table.rowsStandAlone
      ? plainKeys(key.map((name) => table.columns.get(name)!.spelling))
      : null;
  }

  /** The fewest statements, each with its rows, that do what the changes would in order. */
  toSets(changes: readonly Change[]): [Shape, string[]][] {
    return collapse(this.#plainKeys ? deletesFirst(changes, this.#plainKeys) : changes, this.mode);
  }

  /** The change, or the outcome of an item that needs no statement to be settled. */
  toChange({ op, key, ref, body, fields }: WriteItem, index: number): Change | Outcome {
    const target = ref ?? key;
    if (op === 'delete') {
      if (this.table.missingPrivileges.includes('DELETE')) {
        return refused('permission_denied', `The connection's user may not DELETE in ${this.table.sql}`);
      }
      const json = this.#keyRow(target);
      if (json === null) return SKIPPED;
      return this.#dateFault(json) ?? { index, record: key, target, shape: this.#delete, json };
    }
    if (!fields) return refused('invalid_record', 'A record for a table must be an object of columns');
    if (fields !== this.#last?.fields) this.#last = { fields, shape: this.#shapeOf(fields) };
    const { shape } = this.#last;
    if ('status' in shape) return shape;
    const fault = this.#dateFault(body);
    if (fault) return fault;
    const json = WHOLE_DECIMAL.test(body) ? this.#withPlainIntegers(body) : body;
    if (this.mode === 'upsert') return { index, record: key, target, shape, json };
    // One record may give many rows here, so the engine does not work out their keys.
    const row = parseJson(json);
    const rowKey = keyText(this.key.map((field) => memberOf(row, field) ?? null));
    if (rowKey !== null) return { index, record: key, target: rowKey, shape, json };
    return refused(
      'key_missing',
      `The mapped record needs a value for the sink's key (${this.key.join(', ')})`,
    );
  }

  /** Postgres would read 01/02/2024 by the server's DateStyle, which says nothing of who wrote it. */
  #dateFault(json: string): Outcome | undefined {
    if (this.#dated.length === 0 || !ambiguousDate(json)) return undefined;
    const row = parseJson(json);
    for (const name of this.#dated) {
      const date = ambiguousDate(stringifyJson(memberOf(row, name) ?? null));
      if (!date) continue;
      const advice = 'Write it with the year first, such as 2024-01-31';
      return refused('invalid_value', `Column "${name}": "${date}" could be more than one date. ${advice}`);
    }
    return undefined;
  }

  /** Postgres refuses 10.0 for an integer column, though some languages write every number that way. */
  #withPlainIntegers(body: string): string {
    const row = parseJson(body) as JsonObject;
    for (const [field, value] of Object.entries(row)) {
      const text = value instanceof ExactNumber ? value.text : value;
      if (typeof text !== 'string' || this.table.columns.get(field)!.spelling !== 'integer') continue;
      setMember<Json>(row, field, /^(-?\d+)\.0+$/.exec(text)?.[1] ?? value);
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
    const row = Object.fromEntries(values.map((value, index) => [this.key[index]!, value]));
    return this.#withPlainIntegers(stringifyJson(row));
  }

  #shapeOf(fields: readonly string[]): Shape | Outcome {
    const id = JSON.stringify(fields.toSorted());
    if (this.#shapes.size >= MOST_SHAPES) this.#shapes.clear();
    return this.#shapes.getOrInsertComputed(id, () => this.#upsert(fields));
  }

  #upsert(fields: readonly string[]): Shape | Outcome {
    const { table, key } = this;
    const fault = fields.map((field) => fieldFault(table, field, key)).find(Boolean);
    if (fault) return refused(fault.code, fault.message);
    const values = this.mode === 'append' ? [] : fields.filter((field) => !key.includes(field));
    const assign = (from: string) => `set (${list(values)}) = row(${list(values, `${from}.`)})`;
    const insert = `insert into ${table.sql} (${list(fields)}) overriding system value`;
    const select = this.#selector(fields);
    const onConflict = `on conflict (${list(key)}) do ${values.length > 0 ? `update ${assign('excluded')}` : 'nothing'}`;
    if (
      !table.columns
        .values()
        .some(({ name, isRequired, isChecked }) => (isRequired || isChecked) && !fields.includes(name))
    ) {
      return {
        isDelete: false,
        fields,
        select,
        insert: { into: insert, onConflict },
        sql: (rows) => `${insert} select * from ${this.source(fields, rows)} ${onConflict}`,
      };
    }
    // An upsert checks constraints on the row it would insert, even if that row exists. So update first.
    const existing =
      values.length > 0
        ? `update ${table.sql} t ${assign('r')} from r where ${this.#sameKey('t')} returning ${list(key, 't.')}`
        : `select ${list(key, 't.')} from ${table.sql} t join r on ${this.#sameKey('t')}`;
    const sql = (rows: string, most: number) =>
      `with r as (select * from ${this.source(fields, rows)} limit ${most}), existing as (${existing})
       ${insert} select * from r where not exists (select from existing e where ${this.#sameKey('e')}) ${onConflict}`;
    return { isDelete: false, fields, select, sql };
  }

  /** The rows go as an array for each column where they can, and otherwise as JSON. */
  #selector(fields: readonly string[]): Shape['select'] {
    const columnOf = (field: string) => this.table.columns.get(field)!;
    const split = fields.every((field) => columnOf(field).isScalar) ? columnsOf(fields) : undefined;
    // The cast is to the plain type, because one to `varchar(2)` would cut a longer text short.
    const unnest = (field: string, at: number) =>
      `unnest($${at + 1}::text::${columnOf(field).plainType}[]) as ${pg.escapeIdentifier(field)}`;
    const isPlain = (field: string) => columnOf(field).type === columnOf(field).plainType;
    return (rows, only) => {
      const wanted = only ?? fields;
      // An insert applies a type's modifier itself. Any other query gets that only from JSON.
      const columns = only?.every(isPlain) === false ? null : split?.(rows);
      if (!columns) return { text: `select * from ${this.source(wanted, '$1')}`, values: [jsonArray(rows)] };
      const values = wanted.map((field) => joinToBytes(columns[fields.indexOf(field)]!, ',', '{', '}'));
      return { text: `select ${wanted.map(unnest).join(', ')}`, values };
    };
  }

  /** Postgres converts each JSON value with its column's own input function, so nothing is rounded on the way. */
  source(fields: readonly string[], rows: string, type: 'type' | 'plainType' = 'type'): string {
    const columns = fields.map((field) => {
      const { isJson, [type]: sql } = this.table.columns.get(field)!;
      const name = pg.escapeIdentifier(field);
      return isJson
        ? { read: `${name} json`, value: `${unwrapNull(name)}::${sql} as ${name}` }
        : { read: `${name} ${sql}`, value: name };
    });
    const all = (part: 'read' | 'value') => columns.map((column) => column[part]).join(', ');
    return `(select ${all('value')} from json_to_recordset(${rows}) r (${all('read')})) r`;
  }

  #sameKey(alias: string): string {
    return `(${list(this.key, `${alias}.`)}) = (${list(this.key, 'r.')})`;
  }
}
