import { type IncomingHttpHeaders, validateHeaderName, validateHeaderValue } from 'node:http';
import type { Finding } from '#documents/domain/finding';

/** The client sets these itself. `host` could also lead a request away from the connection's base. */
const RESERVED_HEADERS = /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

export function checkHeader(name: string, value = ''): Finding[] {
  const refuse = (message: string) => [{ path: ['headers', name], code: 'invalid_value', message }];
  if (!succeeds(() => validateHeaderName(name))) return refuse('is not a valid header name');
  if (RESERVED_HEADERS.test(name)) return refuse('is a header that Pawl sets itself');
  return isHeaderValue(value)
    ? []
    : refuse('holds a line break or another character that a header cannot carry');
}

export function isHeaderValue(value: string): boolean {
  return succeeds(() => validateHeaderValue('header', value));
}

export function basicAuthorization(pair: string): string {
  return `Basic ${Buffer.from(pair).toString('base64')}`;
}

/** As expressions see them: a header that is repeated has its values joined. */
export function flatHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]),
  );
}

export function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}
