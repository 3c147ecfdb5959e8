import type { Catalog } from '#plugin/catalog';
import { parseDuration } from '#documents/domain/duration';
import { type Finding, type Path, within } from '#documents/domain/finding';
import { checkSchema, documentSchema, type Schema } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import type { AutomationKind } from '#plugin/kind';
import type { Port, PortTraits, PortUse } from '#plugin/port';
import {
  type AutomationDocument,
  automationProperties,
  blueprintOf,
  placeOf,
  roundSettings,
} from './blueprint.js';
import { checkDeclaration } from './check-declaration.js';

const LONGEST_ROUND = '1h';
const schemas = new WeakMap<AutomationKind, Schema>();

export function automationSchema(kind: AutomationKind): Schema {
  const { properties, required } = kind.inputs;
  return schemas.getOrInsertComputed(kind, () =>
    documentSchema(kind.name, { ...properties, ...automationProperties }, required),
  );
}

/** Everything that can be told from the document alone. */
export function checkAutomation(catalog: Catalog, value: JsonObject): Finding[] {
  const document = value as AutomationDocument;
  const kind = catalog.kind(document.kind);
  const findings = checkSchema(automationSchema(kind), document);
  if (findings.some(({ code }) => code !== 'unknown_key')) return findings;
  const declaration = kind.declare(document);
  findings.push(
    ...(declaration.source
      ? checkPort('source', declaration.source, catalog.sources, placeOf(declaration, 'source'))
      : []),
    ...(kind.validate?.(document) ?? []),
    ...checkPort('sink', declaration.sink, catalog.sinks, placeOf(declaration, 'sink')),
    ...checkRound(document),
  );
  return findings.every(({ warning }) => warning)
    ? [...findings, ...checkDeclaration(blueprintOf(catalog, document))]
    : findings;
}

export function checkPort(
  side: string,
  use: PortUse,
  ports: ReadonlyMap<string, Port<JsonObject, PortTraits>>,
  place: Path,
): Finding[] {
  const port = ports.get(use.port);
  if (!port) {
    const message = `unknown ${side} ${quote(use.port)}; ${suggest(use.port, [...ports.keys()])}`;
    return [{ path: [side, 'port'], code: 'unknown_port', message }];
  }
  const findings = checkSchema(port.configSchema, use.config);
  return within(place, findings.length > 0 ? findings : (port.validate?.(use.config) ?? []));
}

function checkRound(document: AutomationDocument): Finding[] {
  const refuse = (key: string, message: string) => [{ path: ['round', key], code: 'invalid_value', message }];
  const { timeout, commit_reserve } = document.round ?? {};
  if (timeout && parseDuration(timeout) > parseDuration(LONGEST_ROUND)) {
    return refuse('timeout', `must be at most ${LONGEST_ROUND}`);
  }
  if (roundSettings(document).workMs >= 100) return [];
  return commit_reserve
    ? refuse('commit_reserve', 'must be at least 100ms shorter than round.timeout')
    : refuse('timeout', 'leaves a round less than 100ms to work');
}
