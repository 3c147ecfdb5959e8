import type { Catalog } from '#plugin/catalog';
import type { RetryPolicy } from '#delivery/domain/settle-attempt';
import { durationSchema, parseDuration } from '#documents/domain/duration';
import { closedObject } from '#documents/domain/schema';
import type { JsonObject } from '#expression/json';
import type { AutomationKind, Declaration } from '#plugin/kind';
import type { Reference } from '#plugin/port';
import type { SinkPort, SinkTraits } from '#plugin/sink';
import type { SourcePort, SourceTraits } from '#plugin/source';
import { DEFAULT_PAGE_SIZE } from '../../drives/domain/page-size.js';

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
  enabled: { type: 'boolean' },
  round: closedObject({
    page_size: count(20_000),
    timeout: durationSchema,
    commit_reserve: durationSchema,
    max_unresolved: count(100_000_000),
  }),
  retry: closedObject({ base: durationSchema, cap: durationSchema, max_attempts: count(1_000_000) }),
};

export interface RoundSettings {
  pageSize: number;
  /** `timeout` less `commit_reserve`. */
  workMs: number;
  maxUnresolved: number;
}

/** A valid document with its ports looked up and its defaults filled in. */
export interface Blueprint {
  kind: AutomationKind;
  declaration: Declaration;
  source: { port: SourcePort; config: JsonObject; traits: SourceTraits };
  sink: { port: SinkPort; config: JsonObject; traits: SinkTraits };
  references: Reference[];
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
  const [sourcePort, sinkPort] = [
    catalog.source(declaration.source.port),
    catalog.sink(declaration.sink.port),
  ];
  const source = {
    port: sourcePort,
    config: declaration.source.config,
    traits: sourcePort.describe(declaration.source.config),
  };
  const sink = {
    port: sinkPort,
    config: declaration.sink.config,
    traits: sinkPort.describe(declaration.sink.config),
  };
  const references = Object.entries({ source, sink }).flatMap(([side, { traits }]) =>
    traits.references.map((reference) => ({ ...reference, path: [side, 'config', ...reference.path] })),
  );
  const { base = '1s', cap = '1h', max_attempts = Infinity } = document.retry ?? {};
  const retry = { baseMs: parseDuration(base), capMs: parseDuration(cap), maxAttempts: max_attempts };
  return { kind, declaration, source, sink, references, round: roundSettings(document), retry };
}
