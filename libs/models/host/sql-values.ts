import { parse as parseArray } from 'postgres-array';
import {
  ExactNumber,
  isJsonObject,
  type Json,
  numberFromText,
  parseJson,
  stringifyJson,
} from '#expression/json';

type Parse = (text: string) => Json;

/** NaN and the infinities stay text. */
const number: Parse = (text) => (/\d$/.test(text) ? numberFromText(text) : text);
const instant: Parse = (text) => text.replace(/^([\d-]+) (?=\d)/, '$1T').replace(/\+00$/, '+00:00');

/** By the ids of built-in types and of their arrays. Any other value is its text. */
const TYPES: [type: number, array: number, parse: Parse][] = [
  [16, 1000, (text) => text === 't'],
  [20, 1016, number],
  [21, 1005, number],
  [23, 1007, number],
  [700, 1021, number],
  [701, 1022, number],
  [1700, 1231, number],
  [114, 199, parseJson],
  [3802, 3807, parseJson],
  [1114, 1115, instant],
  [1184, 1185, instant],
  [19, 1003, String],
  [25, 1009, String],
  [1042, 1014, String],
  [1043, 1015, String],
  [1082, 1182, String],
  [2950, 2951, String],
];

const PARSERS = new Map(
  TYPES.flatMap(([type, array, parse]): [number, Parse][] => [
    [type, parse],
    [array, (text) => parseArray(text, parse)],
  ]),
);

/** Reads a session's values as exact JSON, given that it is set to UTC and ISO dates. */
export const parserOf = (type: number): Parse => PARSERS.get(type) ?? String;

/** json, jsonb, text and varchar. */
const TAKE_JSON = new Set([114, 3802, 25, 1043]);

/** A list is JSON where the statement takes that, and else a Postgres array, as `= any($1)` needs. An object is JSON. */
export function parameterOf(value: Json, type = 0): unknown {
  if (isJsonObject(value)) return stringifyJson(value);
  if (Array.isArray(value))
    return TAKE_JSON.has(type) ? stringifyJson(value) : value.map((each) => parameterOf(each));
  return value instanceof ExactNumber ? value.text : value;
}
