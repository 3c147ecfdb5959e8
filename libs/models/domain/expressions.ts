import { checkExpression } from '#documents/domain/check-expression';
import type { Finding, Path } from '#documents/domain/finding';
import type { Use } from '#documents/domain/use';
import { type Evaluate, under } from '#expression/compile';
import type { Json } from '#expression/json';
import { type Mentions, withMentions } from '#expression/mentions';

/** A method that a document calls. */
export interface MethodUse {
  model: string;
  method: string;
  path: Path;
  /** Whether it may be called any number of times, as by a guard. */
  repeats: boolean;
}

const BARE_EXPRESSION = /^(inputs|output|self)\.[\w.]+$/;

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

  /** Warns of text in a template that looks like an expression which lacks its `${{ }}`. */
  warnOfBare(path: Path, literal: Json): void {
    if (typeof literal === 'string' && BARE_EXPRESSION.test(literal)) {
      const message = `is literal text here; for its value write \${{ ${literal} }}`;
      this.findings.push({ path, code: 'literal_text', message, warning: true });
    }
    if (typeof literal !== 'object' || literal === null) return;
    for (const [key, value] of Object.entries(literal))
      this.warnOfBare([...path, Array.isArray(literal) ? Number(key) : key], value as Json);
  }

  refuse(path: Path, message: string, code = 'invalid_value'): void {
    this.findings.push({ path, code, message });
  }
}
