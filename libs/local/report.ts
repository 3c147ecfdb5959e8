/** Receives one line for a person to read. Progress has no level. */
export type Report = (line: string, level?: 'warn' | 'error') => void;
