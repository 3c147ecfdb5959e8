import { excerpt, messageOf } from '#documents/domain/wording';
import { DriveFault, type Trouble } from '#plugin/outcome';

/** A port's own fault as it is, and anything else that it threw as a passing one. */
export function troubleOf(error: unknown, code: string, what: string): Trouble {
  if (error instanceof DriveFault) return error.trouble;
  return { phase: 'degraded', code, message: `${what}: ${excerpt(messageOf(error), 1000)}` };
}
