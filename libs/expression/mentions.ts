import type { ASTNode } from '@marcbachmann/cel-js';
import { writtenCall } from './host.js';

/** What expressions name, as far as can be told without running them. */
export interface Mentions {
  /** By variable: the members that are selected from it, with null for any other use. */
  members: Map<string, Set<string | null>>;
  /** Calls such as `data.latest(…)`, with those arguments that are literal text. */
  calls: { name: string; args: (string | null)[] }[];
}

let collecting: Mentions | undefined;

/** Runs a compilation, and says what the expressions that it met name. */
export function withMentions<T>(compile: () => T): [T, Mentions] {
  const outer = collecting;
  const mentions = (collecting = { members: new Map(), calls: [] });
  try {
    return [compile(), mentions];
  } finally {
    collecting = outer;
  }
}

export function noteMentions(tree: ASTNode): void {
  if (collecting) visit(tree, collecting);
}

const textOf = (node: ASTNode) => (node.op === 'value' && typeof node.args === 'string' ? node.args : null);

function visit(part: unknown, mentions: Mentions): void {
  if (Array.isArray(part)) return part.forEach((each) => visit(each, mentions));
  if (typeof part !== 'object' || part === null || !('op' in part)) return;
  const node = part as ASTNode;
  const note = (variable: string, member: string | null) =>
    void mentions.members.getOrInsert(variable, new Set()).add(member);
  if (node.op === 'value') return;
  if (node.op === 'id') return note(node.args, null);
  if ((node.op === '.' || node.op === '.?') && node.args[0].op === 'id')
    return note(node.args[0].args, node.args[1]);
  if ((node.op === '[]' || node.op === '[?]') && node.args[0].op === 'id' && textOf(node.args[1]) !== null) {
    return note(node.args[0].args, textOf(node.args[1]));
  }
  const call = node.op === 'rcall' && writtenCall(node);
  if (call) mentions.calls.push({ name: call[0], args: call[1].map(textOf) });
  visit(node.args, mentions);
}
