import {
  checkRequestTemplate,
  compileRequestTemplate,
  type RequestTarget,
} from '#connections/domain/request-template';
import { type Finding, type Path, within } from '#documents/domain/finding';
import { checkInputsSchema, compileInputs, type ReadInputs } from '#documents/domain/inputs';
import { checkSchema, closedObject } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import { compileExpression, compileTemplate, type Evaluate } from '#expression/compile';
import { type Json, type JsonObject, stringifyJson } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import type { Outcome } from '#plugin/outcome';
import { Expressions, type MethodUse } from './expressions.js';
import {
  METHOD_VARIABLES,
  type MethodDocument,
  type ModelDocument,
  modelSchema,
  WRITE_VARIABLES,
} from './model.js';

/** What the sink host is asked to do, with every expression worked out. */
export type Action =
  | ({ kind: 'http'; connection: string; method: string; body: string | null } & RequestTarget)
  | { kind: 'sql'; connection: string; query: string; params: Json[] }
  | {
      kind: 'plugin';
      type: string;
      method: string;
      config: JsonObject;
      inputs: JsonObject;
      self: JsonObject;
    };

export interface Method {
  isOnce: boolean;
  rollsBack: boolean;
  readInputs: ReadInputs;
  /** A value needs nothing from outside. */
  plan: Evaluate<Action | { kind: 'value'; value: Json } | Outcome>;
  writes: Evaluate<{ name: Json; attributes: Json }>[];
}

export interface Model {
  methods: Map<string, Method>;
  expressions: Expressions;
}

const FORMS = ['http', 'sql', 'value'] as const;

export function checkModel(catalog: Catalog, value: JsonObject): Finding[] {
  const findings = checkSchema(modelSchema, value);
  if (findings.length > 0) return findings;
  const document = value as ModelDocument;
  const { type, config = {}, methods = {} } = document;
  if (type === undefined && (document.config || Object.keys(methods).length === 0)) {
    return [
      { path: [], code: 'missing_key', message: 'needs "methods", or a plugin\'s "type" and its "config"' },
    ];
  }
  if (type !== undefined && !catalog.models.has(type)) {
    const message = `unknown model type ${quote(type)}; ${suggest(type, [...catalog.models.keys()])}`;
    return [{ path: ['type'], code: 'invalid_value', message }];
  }
  if (type)
    findings.push(...within(['config'], checkSchema(catalog.model(type).configSchema ?? NO_CONFIG, config)));
  for (const [name, { inputs }] of Object.entries(methods))
    findings.push(...within(['methods', name], checkInputsSchema(inputs)));
  return findings.length > 0 ? findings : compileModel(catalog, document).expressions.findings;
}

const NO_CONFIG = closedObject({});

/** A method in the document may set `writes`, `delivery` and `rollbackOnFailure` for one of its type's. */
export function compileModel(
  catalog: Catalog,
  { type, config = {}, methods: declared = {} }: ModelDocument,
): Model {
  const expressions = new Expressions();
  const own = type === undefined ? undefined : catalog.model(type);
  for (const reference of own?.references?.(config) ?? []) {
    expressions.uses.push({ ...reference, level: 'write', path: ['config', ...reference.path] });
  }
  const inherited = new Map(Object.entries(own?.methods ?? {}));
  const given = new Map(Object.entries(declared));
  const methods = [...new Set([...inherited.keys(), ...given.keys()])].map((name) => {
    const document = { ...inherited.get(name), ...given.get(name) } as MethodDocument;
    const path = ['methods', name];
    const forms = FORMS.filter((form) => form in document).length;
    if (forms !== (inherited.has(name) ? 0 : 1)) {
      expressions.refuse(
        path,
        inherited.has(name)
          ? `is a method of the type "${type}"`
          : `needs exactly one of ${FORMS.join(', ')}`,
      );
    }
    const plan: Method['plan'] = inherited.has(name)
      ? ({ inputs, self }) => ({ kind: 'plugin', type, method: name, config, inputs, self }) as Action
      : compilePlan(document, path, expressions);
    const method: Method = {
      isOnce: document.delivery === 'at_most_once',
      rollsBack: document.rollbackOnFailure === true,
      readInputs: compileInputs(document.inputs),
      plan,
      writes: compileWrites(document, [...path, 'writes'], expressions),
    };
    return [name, method] as const;
  });
  return { methods: new Map(methods), expressions };
}

function compilePlan(
  { http, sql, value = null }: MethodDocument,
  path: Path,
  expressions: Expressions,
): Method['plan'] {
  const template = (literal: Json, ...place: Path) => {
    expressions.warnOfBare([...path, ...place], literal);
    return expressions.compile([...path, ...place], () => compileTemplate(literal, METHOD_VARIABLES));
  };
  const use = (name: string, form: string, type: string) =>
    expressions.uses.push({
      collection: 'connections',
      name,
      type,
      level: 'write',
      path: [...path, form, 'connection'],
    });
  if (http) {
    const { connection, body, method = body === undefined ? 'GET' : 'POST' } = http;
    use(connection, 'http', 'http');
    const findings = within([...path, 'http'], checkRequestTemplate(http, METHOD_VARIABLES));
    expressions.findings.push(...findings);
    if (method === 'GET' && body !== undefined)
      expressions.refuse([...path, 'http', 'body'], 'cannot go with GET; use query');
    if (findings.length > 0) return () => ({ kind: 'value', value });
    const targetOf = expressions.compile([...path, 'http'], () =>
      compileRequestTemplate(http, METHOD_VARIABLES),
    );
    const bodyOf = body === undefined ? null : template(body, 'http', 'body');
    return (scope) => {
      const target = targetOf(scope);
      return 'status' in target
        ? target
        : { kind: 'http', connection, method, ...target, body: bodyOf && stringifyJson(bodyOf(scope)) };
    };
  }
  if (sql) {
    const { connection, query } = sql;
    use(connection, 'sql', 'postgres');
    if (query.includes('${{'))
      expressions.refuse(
        [...path, 'sql', 'query'],
        'cannot hold expressions; write $1, $2 and so on, and give params',
      );
    const paramsOf = template(sql.params ?? [], 'sql', 'params');
    return (scope) => ({ kind: 'sql', connection, query, params: paramsOf(scope) as Json[] });
  }
  const valueOf =
    typeof value === 'string'
      ? expressions.compile([...path, 'value'], () => compileExpression(value, METHOD_VARIABLES))
      : template(value, 'value');
  return (scope) => ({ kind: 'value', value: valueOf(scope) });
}

function compileWrites(
  { writes = [] }: MethodDocument,
  path: Path,
  expressions: Expressions,
): Method['writes'] {
  return (Array.isArray(writes) ? writes : [writes]).map((write, index) => {
    const place = Array.isArray(writes) ? [...path, index] : path;
    if (typeof write !== 'object' || !('name' in write)) {
      const nameOf = expressions.compile(place, () => compileTemplate(write, WRITE_VARIABLES));
      return (scope) => ({ name: nameOf(scope), attributes: scope.output as Json });
    }
    expressions.warnOfBare(place, write);
    const whole = { attributes: '${{ output }}', ...write };
    return expressions.compile(
      place,
      () => compileTemplate(whole, WRITE_VARIABLES) as Method['writes'][number],
    );
  });
}

/** Why the model's method cannot be called like that, if it cannot. */
export function methodFault({ methods }: Model, { model, method, repeats }: Omit<MethodUse, 'path'>) {
  const found = methods.get(method);
  if (!found) {
    return {
      code: 'unknown_method',
      message: `the model "${model}" has no method ${quote(method)}; ${suggest(method, [...methods.keys()])}`,
    };
  }
  if (!repeats || !found.isOnce) return undefined;
  return {
    code: 'method_not_repeatable',
    message: `${model}.${method} is at_most_once, and here it may be called more than once`,
  };
}
