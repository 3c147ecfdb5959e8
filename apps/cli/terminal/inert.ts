/** Control characters, line separators, and the marks that reorder text. */
const ACTIVE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Text that a terminal can only display, on one line. Its escapes are valid inside JSON and YAML strings. */
export function inert(text: string): string {
  return text.replace(
    ACTIVE,
    (mark) => NAMED[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function inertLines(text: string): string {
  return text.split('\n').map(inert).join('\n');
}
