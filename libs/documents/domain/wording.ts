import { closest, distance } from 'fastest-levenshtein';

/** Cuts users' text to a length that suits a message. */
export function excerpt(text: string, length = 80): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function quote(text: string): string {
  return JSON.stringify(excerpt(text));
}

/** Points from a name that does not exist to the likely one, or else lists those that do. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'there are none';
  const typed = name.slice(0, 80).toLowerCase();
  // Edit distance counts two swapped letters as two mistakes, which in a short word is as far as any other.
  const letters = (word: string) => word.toLowerCase().split('').sort().join('');
  const nearest = known.find((word) => letters(word) === letters(typed)) ?? closest(typed, known);
  if (distance(typed, nearest.toLowerCase()) <= Math.max(2, typed.length / 3)) {
    return `did you mean "${nearest}"?`;
  }
  return `the nearest is "${nearest}"; choose from ${known.slice(0, 20).join(', ')}`;
}

export function messageOf(error: unknown): string {
  // Node reports a failed connection to a host with several addresses this way, with no message.
  if (error instanceof AggregateError && error.errors.length > 0) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
