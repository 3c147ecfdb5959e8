import type { Finding } from '#documents/domain/finding';
import { DriveFault } from '#plugin/outcome';

/** For `catch` in a port's `check`. A fault with one of the `passing` codes only warns, since the drive can wait. */
export function findingsOf(...passing: string[]): (error: unknown) => Finding[] {
  return (error) => {
    if (!(error instanceof DriveFault)) throw error;
    const { code, message } = error;
    return [{ path: ['connection'], code, message, ...(passing.includes(code) && { warning: true }) }];
  };
}
