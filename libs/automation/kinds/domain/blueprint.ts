import type { Level } from '#client/answers';
import type { Path } from '#documents/domain/finding';
import type { Use } from '#documents/domain/use';
import type { Catalog } from '#plugin/catalog';
import type { RetryPolicy } from '#delivery/domain/settle-attempt';
import { durationSchema, parseDuration } from '#documents/domain/duration';
import { closedObject } from '#documents/domain/schema';
import type { JsonObject } from '#expression/json';
import type { AutomationKind, Declaration } from '#plugin/kind';
import type { Operation, SinkPort, SinkTraits } from '#plugin/sink';
import type { SourcePort, SourceTraits } from '#plugin/source';
import { DEFAULT_PAGE_SIZE } from '../../drives/domain/page-size.js';
import { noSource } from './no-source.js';

/** The keys that a document of any kind may have. */
export type AutomationDocument = JsonObject & {
  kind: string;
  name: string;
  enabled?: boolean;
  round?: { page_size?: number; timeout?: string; commit_reserve?: string; max_unresolved?: number };
  retry?: { base?: string; cap?: string; max_attempts?: number };
};

const count = (maximum: number) => ({ type: 'integer', minimum: 1, maximum });

export const automationProperties = {
  enabled: {
    type: 'boolean',
    description: 'false pauses and true resumes. Left out, a paused one stays paused.',
  },
  round: closedObject({
    page_size: { ...count(20_000), description: 'The most items in a round. 4000 by default.' },
    timeout: { ...durationSchema, description: 'The longest that a round may take. 60s by default.' },
    commit_reserve: { ...durationSchema, description: 'The end of the timeout, kept for the commit.' },
    max_unresolved: {
      ...count(100_000_000),
      description: 'With this many unresolved items, new ones wait in the source.',
    },
  }),
  retry: closedObject({
    base: { ...durationSchema, description: 'The first delay, which then doubles. 1s by default.' },
    cap: { ...durationSchema, description: 'The longest delay. 1h by default.' },
    max_attempts: {
      ...count(1_000_000),
      description: 'After this many an item is dead. No limit by default.',
    },
  }),
};

export interface RoundSettings {
  pageSize: number;
  /** `timeout` less `commit_reserve`. */
  workMs: number;
  maxUnresolved: number;
}

export interface ReconcileSettings {
  everyMs: number;
  maxDeleteRatio: number;
}

/** Where a document gives a port's config. */
export function placeOf({ places }: Declaration, side: 'source' | 'sink'): Path {
  return places?.[side] ?? [side, 'config'];
}

/** A valid document with its ports looked up and its defaults filled in. */
export interface Blueprint {
  document: AutomationDocument;
  kind: AutomationKind;
  declaration: Declaration;
  source: { port: SourcePort; config: JsonObject; traits: SourceTraits; place: Path };
  sink: {
    port: SinkPort;
    config: JsonObject;
    traits: SinkTraits;
    place: Path;
    operations: readonly Operation[];
  };
  reconcile: ReconcileSettings | null;
  /** Whether every delivered record gets a receipt. */
  keepsReceipts: boolean;
  references: Use[];
  round: RoundSettings;
  retry: RetryPolicy;
}

export function roundSettings({ round = {} }: AutomationDocument): RoundSettings {
  const timeoutMs = parseDuration(round.timeout ?? '60s');
  const reserveMs = round.commit_reserve
    ? parseDuration(round.commit_reserve)
    : Math.min(5000, timeoutMs / 4);
  return {
    pageSize: round.page_size ?? DEFAULT_PAGE_SIZE,
    workMs: timeoutMs - reserveMs,
    maxUnresolved: round.max_unresolved ?? 100_000,
  };
}

export function blueprintOf(catalog: Catalog, document: AutomationDocument): Blueprint {
  const kind = catalog.kind(document.kind);
  const declaration = kind.declare(document);
  const resolve = <Traits>(port: { describe(config: JsonObject): Traits }, side: 'source' | 'sink') => {
    const config = declaration[side]?.config ?? {};
    return { config, traits: port.describe(config), place: placeOf(declaration, side) };
  };
  const sourcePort = declaration.source ? catalog.source(declaration.source.port) : noSource;
  const sinkPort = catalog.sink(declaration.sink.port);
  const source = { port: sourcePort, ...resolve(sourcePort, 'source') };
  const sink = { port: sinkPort, ...resolve(sinkPort, 'sink') };
  const uses = ({ traits, place }: typeof source | typeof sink, level: Level) =>
    traits.references.map((reference) => ({ ...reference, level, path: [...place, ...reference.path] }));
  const { call } = declaration;
  const references: Use[] = [...uses(source, 'read'), ...uses(sink, 'write')];
  if (call)
    references.push({
      collection: 'models',
      name: call.model,
      level: 'write',
      path: [...call.path, 'model'],
    });
  const { base = '1s', cap = '1h', max_attempts = Infinity } = document.retry ?? {};
  const retry = { baseMs: parseDuration(base), capMs: parseDuration(cap), maxAttempts: max_attempts };
  const { every = '1d', max_delete_ratio = 0.5 } = declaration.reconcile ?? {};
  const reconcile = declaration.reconcile
    ? { everyMs: parseDuration(every), maxDeleteRatio: Number(max_delete_ratio) }
    : null;
  return {
    document,
    kind,
    declaration,
    source,
    sink: { ...sink, operations: sink.traits.operations ?? sinkPort.operations },
    reconcile,
    keepsReceipts: reconcile !== null || declaration.onFiltered === 'delete',
    references,
    round: roundSettings(document),
    retry,
  };
}
