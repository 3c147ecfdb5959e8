import {
  type Document,
  isMap,
  isNode,
  isSeq,
  type LineCounter,
  type Node,
  parseAllDocuments,
  type Scalar,
  visit,
} from 'yaml';
import { type Json, parseJson } from '#expression/json';
import { syntaxCause } from './syntax-causes.js';

/** A document, with what it takes to find a path's place in its text. */
export interface ReadDocument {
  value: Json;
  tree: Document;
  root: Node;
}

export interface Slip {
  offset: number;
  code: string;
  message: string;
}

/** Gives a string its final value. */
export type Fill = (text: string, refuse: (code: string, message: string) => void) => string;

type Refuse = (offset: number, code: string, message: string) => void;

/** Reads YAML or JSON: one document, several with `---` between them, or a list of them. */
export function readYaml(
  text: string,
  fill: Fill,
  lines?: LineCounter,
): { documents: ReadDocument[]; slips: Slip[] } {
  const documents: ReadDocument[] = [];
  const slips: Slip[] = [];
  const refuse: Refuse = (offset, code, message) => void slips.push({ offset, code, message });

  // YAML takes a lone CR for a line break, and this parser does not.
  const trees = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), {
    lineCounter: lines,
    // Pretty errors quote the source, and so do the warnings that would be logged.
    prettyErrors: false,
    logLevel: 'error',
    schema: 'core',
    resolveKnownTags: false,
    intAsBigInt: true,
    stringKeys: true,
    merge: true,
  });
  for (const tree of trees) {
    // One slip sets off a chain of errors, and only the first names its place. A warning means lost text.
    const [slip] = [...tree.errors, ...tree.warnings].sort((a, b) => a.pos[0] - b.pos[0]);
    if (slip) refuse(slip.pos[0], 'invalid_yaml', syntaxCause(slip, text));
    else resolveValues(tree, fill, refuse);
    if (slips.length > 0) continue;

    for (const root of rootsOf(tree)) {
      const value = valueOf(root, tree, refuse);
      if (value !== undefined) documents.push({ value, tree, root });
    }
  }
  return { documents, slips };
}

function rootsOf({ contents }: Document): Node[] {
  if (isSeq(contents)) return contents.items.filter(isNode);
  return contents && contents.range?.[0] !== contents.range?.[1] ? [contents] : [];
}

function valueOf(root: Node, tree: Document, refuse: Refuse): Json | undefined {
  if (!isMap(root)) {
    refuse(startOf(root), 'invalid_document', 'Expected a document: a mapping with a kind and a name.');
    return undefined;
  }
  try {
    return root.toJS(tree) as Json;
  } catch (error) {
    refuse(startOf(root), 'invalid_yaml', `Not valid YAML. ${(error as Error).message}.`);
    return undefined;
  }
}

function resolveValues(tree: Document, fill: Fill, refuse: Refuse): void {
  visit(tree, {
    Alias(_key, alias, ancestors) {
      const target = alias.resolve(tree);
      if (target && !ancestors.includes(target)) return;
      const cause = target
        ? 'This alias refers to a value that holds it.'
        : 'This alias has no anchor. If it is text, put it in quotes.';
      refuse(startOf(alias), 'invalid_yaml', `Not valid YAML. ${cause}`);
    },
    Scalar(key, scalar) {
      if (key === 'key') return;
      if (typeof scalar.value === 'string') {
        scalar.value = fill(scalar.value, (code, message) => refuse(startOf(scalar), code, message));
      } else if (typeof scalar.value === 'number' || typeof scalar.value === 'bigint') {
        const number = exactNumber(scalar);
        if (number === undefined) refuse(startOf(scalar), 'invalid_yaml', 'A number must be finite.');
        else scalar.value = number;
      }
    },
  });
}

/** YAML's spellings of a number (`0x1f`, `+.5`, `1.`), brought into JSON's without losing a digit. */
function exactNumber({ value, source = '' }: Scalar): Json | undefined {
  if (typeof value === 'bigint') return parseJson(value.toString());
  const parts = /^(?:\+|(-))?0*(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i.exec(source);
  if (!parts) return undefined;
  const [, sign = '', whole, fraction, exponent = ''] = parts;
  return parseJson(`${sign}${whole || '0'}${fraction ? `.${fraction}` : ''}${exponent}`);
}

export function startOf(node: Node): number {
  return node.range?.[0] ?? 0;
}
