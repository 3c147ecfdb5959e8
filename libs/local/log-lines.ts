import { excerpt } from '#documents/domain/wording';

/** A log line as a person should read it. Only those with a level are worth the terminal. */
export interface LogLine {
  text: string;
  level?: 'warn' | 'error';
}

const SERVICE_LEVELS = new Map<unknown, LogLine['level']>([
  ['warn', 'warn'],
  ['error', 'error'],
  ['fatal', 'error'],
]);
const ROUTINE_FIELDS = new Set(['level', 'msg', 'service', 'time', 'pid', 'hostname']);
const FIELD_WIDTH = 200;

/** Reads a pino line. Anything else that a service prints, such as a crash's stack, is a warning. */
export function readServiceLine(line: string): LogLine {
  const entry = parseObject(line);
  if (!entry) return { text: line, level: 'warn' };
  const fields = Object.entries(entry)
    .filter(([key]) => !ROUTINE_FIELDS.has(key))
    .map(([key, value]) => `${key}=${brief(value)}`);
  const message = typeof entry.msg === 'string' ? [entry.msg] : [];
  return { text: [...message, ...fields].join(' '), level: SERVICE_LEVELS.get(entry.level) };
}

/**
 * A refused statement or connection is reported by its client, and a bad record is routine, so only
 * trouble with the server itself has a level.
 */
export function readPostgresLine(line: string): LogLine {
  const text = line.replace(/^.*?\[\d+\] /, '');
  const serious = /^PANIC:|^LOG: .* was terminated by signal|No space left on device/.test(text);
  return { text, level: serious ? 'error' : undefined };
}

export function readNatsLine(line: string): LogLine {
  const [, tag, text = line] = /\[(INF|WRN|ERR|FTL)\] +(.*)/.exec(line) ?? [];
  if (tag === 'ERR' || tag === 'FTL') return { text, level: 'error' };
  // The generated passwords are in a file that only its owner reads.
  return { text, level: tag === 'WRN' && !text.startsWith('Plaintext passwords') ? 'warn' : undefined };
}

function parseObject(line: string): Record<string, unknown> | undefined {
  if (!line.startsWith('{')) return undefined;
  try {
    return JSON.parse(line) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

function brief(value: unknown): string {
  const shown = typeof value === 'object' && value !== null && 'message' in value ? value.message : value;
  const text = typeof shown === 'string' && /^\S+$/.test(shown) ? shown : JSON.stringify(shown);
  return excerpt(text, FIELD_WIDTH);
}
