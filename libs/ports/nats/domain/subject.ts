/** The server closes the connection of a client whose protocol line passes 4 KiB. */
const SUBJECT_BYTES = 2048;

/** Percent-encodes what would end a token, be a wildcard, or start a subject of the server's own. */
export function encodeToken(text: string): string {
  const escape = (found: string) => Buffer.from(found).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
  return text.replaceAll(/[.*>%\s\p{Cc}]|^\$|^_(?=INBOX)/gu, escape);
}

/** What is wrong with a subject, if anything is. A filter may have wildcards. */
export function subjectFault(subject: string, isFilter = false): string | undefined {
  const tokens = subject.split('.');
  if (tokens.includes('')) return 'must not have an empty token';
  if (/[\s\p{Cc}]/u.test(subject)) return 'must not hold white space';
  if (Buffer.byteLength(subject) > SUBJECT_BYTES) return `must not be longer than ${SUBJECT_BYTES} bytes`;
  if (isFilter) return tokens.slice(0, -1).includes('>') ? 'may have ">" only as its last token' : undefined;
  if (tokens.includes('*') || tokens.includes('>')) return 'must not have a wildcard';
  return /^\$(?:JS|SYS)\./.test(subject) ? "must not be a subject of the server's own API" : undefined;
}

/** Whether some subject matches both filters. */
export function overlaps(one: string, other: string): boolean {
  const [left, right] = [one.split('.'), other.split('.')];
  for (const [index, token] of left.entries()) {
    const opposite = right[index];
    if (opposite === undefined) return false;
    if (token === '>' || opposite === '>') return true;
    if (token !== opposite && token !== '*' && opposite !== '*') return false;
  }
  return left.length === right.length;
}
