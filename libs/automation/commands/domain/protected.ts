import { changedMarks } from '#access/domain/authority';
import type { Finding, Path } from '#documents/domain/finding';
import type { Catalog } from '#plugin/catalog';
import { type AutomationDocument, blueprintOf } from '../../kinds/domain/blueprint.js';
import type { Automation } from './automation.js';

/** What a document would change that only the execution subject may: marked values of its kind or its ports. */
export function protectedChanges(
  catalog: Catalog,
  stored: Automation,
  document: AutomationDocument,
): Finding[] {
  const [before, after] = [blueprintOf(catalog, stored.document), blueprintOf(catalog, document)];
  const paths: Path[] = changedMarks(before.kind.inputs, stored.document, document);
  for (const side of ['source', 'sink'] as const) {
    const [old, next] = [before[side], after[side]];
    // A change of port removes the old one's marked values and adds the new one's.
    const isSamePort = old.port === next.port;
    paths.push(
      ...changedMarks(next.port.configSchema, isSamePort ? old.config : undefined, next.config, next.place),
    );
    if (!isSamePort) paths.push(...changedMarks(old.port.configSchema, old.config, undefined, old.place));
  }
  const message = `only the execution subject, "${stored.subject}", may add, change or remove this`;
  return paths.map((path) => ({ path, code: 'authority_required', message }));
}
