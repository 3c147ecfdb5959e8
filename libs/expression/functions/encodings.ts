import { hash } from 'node:crypto';
import { spend } from '../budget.js';
import { Failure, quote } from '../error.js';
import { canonicalJson, parseJson } from '../json.js';
import { toJsonText } from '../output.js';
import { JSON_KINDS, Kind, type Value } from '../values.js';
import { any, bytes, converted, define, parameter, text } from './definition.js';

const BASE64 = /^[\w+/-]*={0,2}$/;

/** The price of the Error that a native decoder builds, stack and all, before it is caught. */
const NATIVE_ERROR = 1000;

/** Bytes, or text as UTF-8. */
const binary = converted(parameter<string | Uint8Array>(Kind.string | Kind.bytes), (value) => {
  spend(16 + (value.length >> 1));
  return Buffer.from(value);
});

function decodeJson(value: string): Value {
  // The densest JSON, such as [{},{},…], takes about 60 bytes of heap for three characters.
  spend(20 + value.length * 3);
  try {
    return parseJson(value);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError)) throw thrown;
    spend(NATIVE_ERROR);
    throw new Failure(`${quote(value)} is not JSON`, 'correct it at its source, or filter such items out');
  }
}

function decodeBase64(value: string): Uint8Array {
  spend(16 + (value.length >> 2));
  if (BASE64.test(value) && value.length % 4 !== 1) return Buffer.from(value, 'base64');
  throw new Failure(`${quote(value)} is not base64`, 'correct it at its source, or filter such items out');
}

function sha256(data: Buffer | string): string {
  spend(120 + (data.length >> 2));
  return hash('sha256', data);
}

const structured = parameter<Value>(JSON_KINDS & ~Kind.string);
const SHA256 = 'sha256 hash hash.sha256';

export const ENCODINGS = [
  define('json.encode toJson', [any], Kind.string, (value) => toJsonText(value)),
  define('json.decode fromJson json', [text], JSON_KINDS, decodeJson),
  define('json.decode fromJson json', [bytes], JSON_KINDS, (value) =>
    decodeJson(binary.accept(value).toString()),
  ),
  define('base64.encode base64', [binary], Kind.string, (value) => value.toString('base64')),
  define('base64.decode', [text], Kind.bytes, decodeBase64),
  define('hex', [binary], Kind.string, (value) => value.toString('hex')),
  define('bytes', [binary], Kind.bytes, (value) => value),
  define('size', [bytes], Kind.number, (value) => BigInt(value.length)),
  define(SHA256, [binary], Kind.string, sha256),
  define(SHA256, [structured], Kind.string, (value) => sha256(toJsonText(value, canonicalJson))),
];
