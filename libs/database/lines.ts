import { hash } from 'node:crypto';

/* A long list of strings travels as one text with a line for each, which both sides handle faster than an array. */

const LONGEST_PLAIN = 100;

/** As JSON strings, which can hold line breaks, NUL and lone surrogates. */
export const asLines = (texts: readonly string[]) => texts.map((text) => JSON.stringify(text)).join('\n');

/** For an index. Keys are hashed only if long, so that those which count up stay close together in it. */
export const asKeyLines = (keys: readonly string[]) =>
  keys
    .map((key) =>
      key.length > LONGEST_PLAIN ? hash('sha256', JSON.stringify(key), 'base64') : JSON.stringify(key),
    )
    .join('\n');

/** SQL for the array of a parameter's lines. */
export const linesOf = (parameter: string) => `string_to_array(${parameter} collate "C", E'\\n')`;
