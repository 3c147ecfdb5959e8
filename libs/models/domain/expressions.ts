import { checkExpression } from '#documents/domain/check-expression';
import type { Finding, Path } from '#documents/domain/finding';
import type { Use } from '#documents/domain/use';
import { type Evaluate, under } from '#expression/compile';
import { type Mentions, withMentions } from '#expression/mentions';

/** A method that a document calls. */
export interface MethodUse {
  model: string;
  method: string;
  path: Path;
  /** Whether it may be called any number of times, as by a guard. */
  repeats: boolean;
}

/** Compiles a document's expressions, and gathers their faults and what they name. */
export class Expressions {
  readonly findings: Finding[] = [];
  readonly uses: Use[] = [];
  readonly methods: MethodUse[] = [];

  /** The result names `shownAs` in its failures. After a finding it is of no use. */
  compile<T>(
    path: Path,
    compile: () => Evaluate<T>,
    shownAs = path,
  ): Evaluate<T> & Pick<Mentions, 'members'> {
    let compiled: [Evaluate<T>, Mentions] = [() => null as T, { members: new Map(), calls: [] }];
    this.findings.push(...checkExpression(path, () => (compiled = withMentions(compile))));
    const [evaluate, { calls, members }] = compiled;
    for (const { name, args } of calls) {
      const [model, method] = args;
      if (!model) continue;
      const level =
        name === 'model.method' ? 'write' : /^data\.(latest|version|list)$/.test(name) ? 'read' : null;
      if (level) this.uses.push({ collection: 'models', name: model, level, path });
      if (level === 'write' && method) this.methods.push({ model, method, path, repeats: true });
    }
    return Object.assign(under(shownAs, evaluate), { members });
  }

  refuse(path: Path, message: string, code = 'invalid_value'): void {
    this.findings.push({ path, code, message });
  }
}
