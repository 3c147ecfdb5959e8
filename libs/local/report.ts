/** Receives one line for a person to read. Progress has no level. */
export type Report = (line: string, level?: 'warn' | 'error') => void;

export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}
