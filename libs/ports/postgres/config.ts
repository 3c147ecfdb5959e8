import { nameSchema } from '#documents/domain/schema';
import type { Finding } from '#documents/domain/finding';
import { DriveFault } from '#plugin/outcome';

export const CHECK_MS = 10_000;

export const identifier = { type: 'string', minLength: 1, maxLength: 200, pattern: '^[^\\x00]*$' };

export const tableProperties = {
  connection: nameSchema,
  table: { ...identifier, description: 'A table, optionally after its schema and a dot.' },
};

export function columnList(description: string) {
  return {
    ...identifier,
    type: ['array', 'string'],
    items: identifier,
    minItems: 1,
    uniqueItems: true,
    description,
  };
}

export function validateTableName({ table }: { table: string }): Finding[] {
  if (/^(?:"(?:[^"]|"")+"|[^.]+)(?:\.(?:"(?:[^"]|"")+"|[^.]+))?$/.test(table)) return [];
  const message = 'must be a table, or a schema and a table with a dot between';
  return [{ path: ['table'], code: 'invalid_value', message }];
}

/** The findings of a check that could not look at the table. A database that is down stops no apply. */
export function uncheckable(error: unknown): Finding[] {
  if (!(error instanceof DriveFault)) throw error;
  const { code, message } = error;
  if (code === 'table_missing') return [{ path: ['table'], code, message }];
  if (!/_(?:down|timeout)$/.test(code)) return [{ path: ['connection'], code, message }];
  const unchecked = `${message.replace(/\.$/, '')}. The table could not be checked; the sync waits until the database answers`;
  return [{ path: ['connection'], code, message: unchecked, warning: true }];
}

/** Makes the first error among the findings the drive's. */
export function assertFit(findings: readonly Finding[]): void {
  const misfit = findings.find(({ warning }) => !warning);
  if (misfit) throw new DriveFault('degraded', misfit.code, misfit.message);
}
