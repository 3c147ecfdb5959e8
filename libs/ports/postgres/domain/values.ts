import { parse as parseArray } from 'postgres-array';
import { type Json, type JsonObject, numberFromText, parseJson, setMember } from '#expression/json';

/** A type as the catalog has it. Other types are named by their oids. */
export interface TypeInfo {
  /** The name of its output function, which a domain shares with its base. */
  output: string;
  base: number | null;
  element: number | null;
  fields: [name: string, type: number][] | null;
}

/** Turns a type's text into JSON from which the table sink makes the same value again. */
export interface Codec {
  decode(text: string): Json;
  schema: JsonObject;
  /** Set for `json` and `jsonb`. */
  isJson?: true;
  /** Set if a value names a record by the very text that Postgres gives. */
  isOwnKey?: true;
}

/** The settings under which all text is read, so that it does not depend on the database's own. */
export const TEXT_SETTINGS = {
  datestyle: 'ISO',
  timezone: 'UTC0',
  intervalstyle: 'iso_8601',
  extra_float_digits: '3',
  bytea_output: 'hex',
};

/** A column's JSON `null`, as opposed to SQL's, is `{"$json":null}`. A value that looks so is wrapped once more. */
export const WRAPPED_NULL = String.raw`^(\{"\$json":)+null\}+$`;
const NEEDS_WRAPPING = /^\s*(?:\{\s*"\$json"\s*:\s*)*null[\s}]*$/;

const TEXT: Codec = { decode: (text) => text, schema: { type: 'string' }, isOwnKey: true };
const INTEGER: Codec = {
  decode: (text) => (text.length < 16 ? Number(text) : numberFromText(text)),
  schema: { type: 'integer' },
  isOwnKey: true,
};
const DECIMAL: Codec = {
  // NaN and the infinities stay text.
  decode: (text) => (/\d$/.test(text) ? numberFromText(text) : text),
  schema: { type: ['number', 'string'] },
};
const TIMESTAMP: Codec = {
  decode: (text) => text.replace(' ', 'T').replace('+00', 'Z'),
  schema: TEXT.schema,
};
const JSON_VALUE: Codec = {
  decode: (text) => (NEEDS_WRAPPING.test(text) ? { $json: parseJson(text) } : parseJson(text)),
  schema: {},
  isJson: true,
};

const BY_OUTPUT: Record<string, Codec> = {
  boolout: { decode: (text) => text === 't', schema: { type: 'boolean' } },
  int2out: INTEGER,
  int4out: INTEGER,
  int8out: INTEGER,
  oidout: INTEGER,
  float4out: DECIMAL,
  float8out: DECIMAL,
  numeric_out: DECIMAL,
  timestamp_out: TIMESTAMP,
  timestamptz_out: TIMESTAMP,
  json_out: JSON_VALUE,
  jsonb_out: JSON_VALUE,
};

export function codecOf(oid: number, types: Record<number, TypeInfo>): Codec {
  const { output, base, element, fields } = types[oid]!;
  if (base !== null) return codecOf(base, types);
  if (element !== null) return arrayOf(codecOf(element, types));
  if (fields) return compositeOf(fields.map(([name, type]) => [name, codecOf(type, types)]));
  return BY_OUTPUT[output] ?? TEXT;
}

export function orNull(schema: JsonObject): JsonObject {
  return schema.type === undefined ? schema : { ...schema, type: [schema.type, 'null'].flat() };
}

/** An array stays text if a list would lose something: its lower bounds, or what is a dimension and what an element. */
function arrayOf(element: Codec): Codec {
  return {
    schema: { type: ['array', 'string'] },
    decode(text) {
      let isExact = text.startsWith('{');
      const list = parseArray(text, (part) => {
        const value = element.decode(part);
        if (Array.isArray(value) || isWrapped(element, part)) isExact = false;
        return value;
      });
      return isExact ? list : text;
    },
  };
}

const FIELD = /(?:"((?:[^"\\]+|""|\\.)*)"|([^,)]*))[,)]/gsy;

function compositeOf(fields: [name: string, codec: Codec][]): Codec {
  const properties = Object.fromEntries(fields.map(([name, { schema }]) => [name, orNull(schema)]));
  return {
    schema: { type: ['object', 'string'], properties },
    decode(text) {
      const parts = [...text.slice(1).matchAll(FIELD)].map(
        ([, quoted, bare]) => quoted?.replaceAll(/["\\](.)/gs, '$1') ?? (bare || null),
      );
      if (parts.length !== fields.length) return text;
      const object: JsonObject = {};
      for (const [index, [name, codec]] of fields.entries()) {
        const part = parts[index] ?? null;
        if (part !== null && isWrapped(codec, part)) return text;
        setMember(object, name, part === null ? null : codec.decode(part));
      }
      return object;
    },
  };
}

/** The sink unwraps only whole columns. */
const isWrapped = (codec: Codec, text: string) => codec.isJson === true && NEEDS_WRAPPING.test(text);
