/** The types whose values have a spelling that no other value shares. Text needs a deterministic collation. */
export type Spelling = 'integer' | 'uuid' | 'text';

const INTEGER = '(?:0|-?[1-9]\\d*)';
const UUID = '[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}';

/* A `varchar` drops spaces that it has no room for, so text must not end in one. */
const ALONE = { integer: INTEGER, uuid: UUID, text: '[^]*(?<! )' };
const IN_ARRAY = { integer: INTEGER, uuid: `"${UUID}"`, text: '"[^"\\\\]*(?<! )"' };

/** Matches keys such that two of them name one row only if they are the same text. Null if a column has no such spelling. */
export function plainKeys(spellings: readonly (Spelling | null)[]): RegExp | null {
  if (!spellings.every((spelling) => spelling !== null)) return null;
  if (spellings.length === 1) return new RegExp(`^${ALONE[spellings[0]!]}$`);
  return new RegExp(`^\\[${spellings.map((spelling) => IN_ARRAY[spelling]).join(',')}\\]$`);
}
