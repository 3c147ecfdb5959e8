import type { ASTNode } from '@marcbachmann/cel-js';
import { Failure, placed } from './error.js';
import type { Json } from './json.js';
import { toJson } from './output.js';
import type { Context, NodeOf, Term } from './term.js';
import { Timestamp } from './time.js';
import { ANY_KIND } from './values.js';

/**
 * A function that the caller supplies. It is declared among the variables by its signature, such as
 * `data.latest(model, name)`, and lies in the scope under its name. It throws a `Failure` to fail.
 */
export type HostFunction = (...args: Json[]) => Json | Date;

/** The name and the arguments of a call as it is written, if it may be a host function's. */
export function writtenCall(node: NodeOf<'call' | 'rcall'>): [name: string, args: ASTNode[]] | undefined {
  if (node.op === 'call') return node.args;
  const [name, receiver, args] = node.args;
  return receiver.op === 'id' ? [`${receiver.args}.${name}`, args] : undefined;
}

export function compileHostCall(node: NodeOf<'call' | 'rcall'>, context: Context): Term | undefined {
  const [name, nodes] = writtenCall(node) ?? [];
  const signatures = context.variables.filter((each) => each.startsWith(`${name}(`));
  if (!name || !nodes || signatures.length === 0) return undefined;
  if (!signatures.some((each) => (each.match(/\w[,)]/g) ?? []).length === nodes.length)) {
    throw new Failure(`Wrong number of arguments for ${name}()`, `write ${signatures.at(-1)}`, node);
  }
  const args = nodes.map((argument) => context.compile(argument));
  context.price.units += 100;
  return {
    kinds: ANY_KIND,
    run(scope, locals) {
      const values = args.map(({ run }) => toJson(run(scope, locals)) ?? null);
      try {
        const result = (scope[name] as HostFunction)(...values);
        return result instanceof Date ? new Timestamp(BigInt(result.getTime()) * 1_000_000n) : result;
      } catch (thrown) {
        throw placed(thrown, node);
      }
    },
  };
}
