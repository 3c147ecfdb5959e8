import { Problem } from '#client/problem';
import type { RetryPolicy } from '#delivery/domain/settle-attempt';
import { parseDuration } from '#documents/domain/duration';
import type { Finding, Path } from '#documents/domain/finding';
import { checkInputsSchema, compileInputs, type ReadInputs } from '#documents/domain/inputs';
import { checkSchema } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import {
  compileExpression,
  compileLoneExpression,
  compileTemplate,
  type Evaluate,
} from '#expression/compile';
import type { Json, JsonObject } from '#expression/json';
import { Expressions } from '#models/domain/expressions';
import { DATA_FUNCTIONS, METHOD_FUNCTIONS } from '#models/domain/model';
import { type Dependency, dependenciesOf, type Order, orderSteps } from './order.js';
import { type StepDocument, type WorkflowDocument, workflowSchema } from './workflow.js';

export type Task =
  | { kind: 'method'; model: string; method: string }
  | { kind: 'workflow'; workflow: string }
  | { kind: 'approval'; prompt: Evaluate };

/** An expression of a step, with the steps that it reads, and whether it reads `self`. */
export type StepExpression = Evaluate & { steps: ReadonlySet<string>; seesSelf: boolean };

export interface Step {
  name: string;
  task: Task;
  depends: Dependency[];
  /** The steps that its expressions read. */
  reads: ReadonlySet<string>;
  guard: StepExpression | null;
  forEach: { item: string; list: StepExpression } | null;
  inputs: Evaluate | null;
  idempotencyKey: Evaluate | null;
  concurrency: number;
  retry: RetryPolicy;
  timeoutMs: number | null;
  allowFailure: boolean;
}

export interface Graph {
  document: WorkflowDocument;
  readInputs: ReadInputs;
  /** Each after all that it depends on. */
  steps: ReadonlyMap<string, Step>;
  follows: Order['follows'];
  expressions: Expressions;
}

const VARIABLES = ['inputs', 'self', 'run', 'steps', ...DATA_FUNCTIONS];
const GUARD_VARIABLES = [...VARIABLES, ...METHOD_FUNCTIONS];
const DEFAULT_CONCURRENCY = 16;

export function checkWorkflow(value: JsonObject): Finding[] {
  const findings = checkSchema(workflowSchema, value);
  if (findings.length > 0) return findings;
  const document = value as WorkflowDocument;
  findings.push(...checkInputsSchema(document.inputs), ...orderSteps(document.steps).findings);
  return findings.length > 0 ? findings : compileWorkflow(document).expressions.findings;
}

export function compileWorkflow(document: WorkflowDocument): Graph {
  const expressions = new Expressions();
  const order = orderSteps(document.steps);
  const { names, follows } = order;
  const compiled = new Map(
    document.steps.map((step, index) => [
      step.name,
      new StepCompiler(step, ['steps', index], order, expressions).compile(),
    ]),
  );
  const steps = new Map(names.map((name) => [name, compiled.get(name)!]));
  return { document, readInputs: compileInputs(document.inputs), steps, follows, expressions };
}

/** With their defaults. Throws a `Problem` if they do not fit. */
export function requireInputs({ document, readInputs }: Graph, given: Json): JsonObject {
  const inputs = readInputs(given);
  if (typeof inputs !== 'string') return inputs;
  throw new Problem(422, 'invalid_inputs', `For the workflow "${document.name}", ${inputs}`);
}

class StepCompiler {
  readonly #reads = new Set<string>();

  constructor(
    private readonly step: StepDocument,
    private readonly path: Path,
    private readonly order: Order,
    private readonly expressions: Expressions,
  ) {}

  compile(): Step {
    const { name, task, guard, forEach, retry = {}, allowFailure = false, concurrency } = this.step;
    const { maxAttempts = 3, base = '1s', cap = '1m' } = retry;
    const timeout = task.approval?.timeout ?? this.step.timeout;
    if (concurrency !== undefined && !forEach) this.#refuse(['concurrency'], 'goes with forEach');
    return {
      name,
      task: this.#task(),
      depends: dependenciesOf(this.step),
      reads: this.#reads,
      guard:
        guard === undefined
          ? null
          : this.#expression(['guard'], () => compileLoneExpression(String(guard), GUARD_VARIABLES)),
      forEach: forEach ? { item: forEach.item, list: this.#list(forEach.in) } : null,
      inputs: task.inputs === undefined ? null : this.#template(['task', 'inputs'], task.inputs),
      idempotencyKey: this.#key(),
      concurrency: concurrency ?? DEFAULT_CONCURRENCY,
      retry: { maxAttempts, baseMs: parseDuration(base), capMs: parseDuration(cap) },
      timeoutMs: timeout === undefined ? null : parseDuration(timeout),
      allowFailure,
    };
  }

  #task(): Task {
    const { modelName: model, method, workflow, approval } = this.step.task;
    const { uses, methods } = this.expressions;
    const at = (key: string) => [...this.path, 'task', key];
    const forms = [model ?? method, workflow, approval].filter((form) => form !== undefined);
    if (forms.length !== 1 || (model === undefined) !== (method === undefined)) {
      this.#refuse(['task'], 'needs modelName and method, or workflow, or approval');
    } else if (model !== undefined && method !== undefined) {
      uses.push({ collection: 'models', name: model, level: 'write', path: at('modelName') });
      methods.push({ model, method, path: at('method'), repeats: false });
      return { kind: 'method', model, method };
    } else if (workflow !== undefined) {
      uses.push({ collection: 'workflows', name: workflow, level: 'write', path: at('workflow') });
      return { kind: 'workflow', workflow };
    }
    return {
      kind: 'approval',
      prompt: this.#template(['task', 'approval', 'prompt'], approval?.prompt ?? ''),
    };
  }

  #key(): Evaluate | null {
    const { task, forEach, idempotencyKey } = this.step;
    const key = task.idempotencyKey ?? idempotencyKey;
    if (key === undefined) return null;
    const place = task.idempotencyKey ? ['task', 'idempotencyKey'] : ['idempotencyKey'];
    const faults = this.expressions.findings.length;
    const compiled = this.#template(place, key);
    if (forEach && !compiled.seesSelf && this.expressions.findings.length === faults)
      this.#refuse(
        place,
        `must read self.${forEach.item} or self.index, or all iterations would count as one`,
      );
    return compiled;
  }

  #list(list: Json): StepExpression {
    const path = ['forEach', 'in'];
    const compiled =
      typeof list === 'string'
        ? this.#expression(path, () => compileExpression(list, VARIABLES))
        : this.#template(path, list);
    if (compiled.seesSelf) this.#refuse(path, 'cannot read self, which it defines');
    return compiled;
  }

  #template(place: Path, literal: Json): StepExpression {
    this.expressions.warnOfBare([...this.path, ...place], literal);
    return this.#expression(place, () => compileTemplate(literal, VARIABLES));
  }

  /** A step that is no dependency may or may not have run, so reading it would give different answers by chance. */
  #expression(place: Path, compile: () => Evaluate): StepExpression {
    const compiled = this.expressions.compile([...this.path, ...place], compile, place);
    const { names, follows } = this.order;
    const isAncestor = (name: string) => follows(this.step.name, name);
    const named = compiled.members.get('steps') ?? new Set();
    const steps = new Set(named.has(null) ? names.filter(isAncestor) : []);
    for (const name of named) {
      if (name === null) continue;
      if (isAncestor(name)) steps.add(name);
      else if (names.includes(name))
        this.#refuse(place, `reads the step ${quote(name)}; add that to depends`, 'unknown_step');
      else this.#refuse(place, `there is no step ${quote(name)}; ${this.#advice(name)}`, 'unknown_step');
    }
    const known = this.step.forEach ? [this.step.forEach.item, 'index'] : [];
    for (const name of compiled.members.get('self') ?? []) {
      if (name === null || known.includes(name)) continue;
      const advice = known.length > 0 ? suggest(name, known) : 'only a step with forEach has any';
      this.#refuse(place, `self has no ${quote(name)}; ${advice}`, 'invalid_expression');
    }
    for (const name of steps) this.#reads.add(name);
    return Object.assign(compiled, { steps, seesSelf: compiled.members.has('self') });
  }

  #advice(name: string): string {
    const { names } = this.order;
    const hyphenated = names.find((each) => each.startsWith(`${name}-`));
    return hyphenated ? `write steps["${hyphenated}"]` : suggest(name, names);
  }

  #refuse(place: Path, message: string, code?: string): void {
    this.expressions.refuse([...this.path, ...place], message, code);
  }
}
