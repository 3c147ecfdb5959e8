import { type Finding, type Path, within } from '#documents/domain/finding';
import { quote } from '#documents/domain/wording';
import { MAIN_DRIVE, RECONCILE_DRIVE } from '../../drives/domain/drive.js';
import { checkCadence } from '../../timers/domain/cadence.js';
import type { Blueprint } from './blueprint.js';

const refuse = (path: Path, message: string, code = 'invalid_value'): Finding => ({ path, code, message });

/** Whether the parts of an automation, each valid alone, fit together. */
export function checkDeclaration(blueprint: Blueprint): Finding[] {
  return [checkKeyIsMapped, checkSchedules, checkPoll, checkDeletes].flatMap((check) => check(blueprint));
}

function checkKeyIsMapped({ declaration: { fields }, sink }: Blueprint): Finding[] {
  return (sink.traits.keyFields ?? [])
    .filter((field) => fields && !fields.names.includes(field))
    .map((field) =>
      refuse(fields!.path, `must set ${quote(field)}, which is the sink's key`, 'key_unmapped'),
    );
}

function checkSchedules({ declaration: { source, schedules = [] } }: Blueprint): Finding[] {
  if (!source && schedules.length === 0)
    return [refuse([], '"source" is required, unless there are schedules', 'missing_key')];
  const taken = new Set([MAIN_DRIVE, RECONCILE_DRIVE]);
  return schedules.flatMap((schedule, index) => {
    const findings = checkCadence(schedule);
    if (taken.size === taken.add(schedule.name).size) {
      findings.push(
        refuse(['name'], `${quote(schedule.name)} is the name of another drive`, 'duplicate_name'),
      );
    }
    for (const key of ['schedule', 'due_at'].filter((each) => Object.hasOwn(schedule.payload ?? {}, each))) {
      findings.push(refuse(['payload', key], 'is set by each occurrence'));
    }
    return within(['schedules', index], findings);
  });
}

function checkPoll({ declaration: { poll }, source }: Blueprint): Finding[] {
  if (!poll) return [];
  const findings = within(['poll'], checkCadence(poll));
  if (source.traits.pace === 'polled') return findings;
  return [
    ...findings,
    { ...refuse(['poll'], 'has no effect, because this source is not polled'), warning: true },
  ];
}

function checkDeletes({ declaration, reconcile, source, sink }: Blueprint): Finding[] {
  const findings: Finding[] = [];
  const needsDeletes = `needs a sink that deletes, and ${sink.port.name} as configured does not`;
  const canDelete = sink.operations.includes('delete');
  if (declaration.onFiltered === 'delete' && !canDelete)
    findings.push(refuse(['transform', 'on_filtered'], needsDeletes));
  if (!reconcile) return findings;
  if (!source.traits.listsKeys) {
    const { listsKeys } = source.port.describe({ key: 'id', ...source.config });
    const advice = listsKeys ? 'does so only with a "key"' : 'does not';
    findings.push(
      refuse(['reconcile'], `needs a source that lists its keys, and ${source.port.name} ${advice}`),
    );
  }
  if (!canDelete) findings.push(refuse(['reconcile'], needsDeletes));
  if (declaration.onDelete === 'skip')
    findings.push(refuse(['reconcile'], 'can delete nothing with on_delete: skip'));
  return findings;
}
