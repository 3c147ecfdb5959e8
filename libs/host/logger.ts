import { destination, type Logger, type LoggerOptions, pino } from 'pino';
import { messageOf } from '#documents/domain/wording';

export type { Logger };

export function createLogger(service: string, level: string): Logger {
  const options: LoggerOptions = {
    level,
    base: { service, pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    // Drivers hang query parameters and connection settings on their errors, so only these fields are kept.
    serializers: {
      err: (error: Error & { code?: unknown }) => ({
        message: messageOf(error),
        code: error.code,
        stack: error.stack,
      }),
    },
  };
  // A buffered log is flushed at exit, and that flush retries for ever once its reader has gone.
  return pino(options, destination({ sync: true }));
}
