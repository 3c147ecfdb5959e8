import type { ErrorCode, YAMLError } from 'yaml';

const QUOTE_IT = 'Put the value in quotes.';

/** The parser's own messages for these either quote the source, which may be a secret, or name no fix. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: `A value that starts with * or & is an alias or an anchor. ${QUOTE_IT}`,
  BAD_COLLECTION_TYPE: 'This tag does not fit its value.',
  BAD_DIRECTIVE: 'A line that starts with % is a directive, and this one is not supported.',
  BAD_DQ_ESCAPE: 'Inside double quotes a backslash starts an escape. Double it, or use single quotes.',
  BAD_SCALAR_START: `A plain value cannot start with this character. ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY:
    'Either the next line is indented too far, or this value holds ": " and needs quotes.',
  DUPLICATE_KEY: 'This key is given twice. If a new document starts here, put a line with --- before it.',
  MULTILINE_IMPLICIT_KEY:
    'Expected "key: value", with a plain space after the colon, or a comment that starts with #.',
  TAB_AS_INDENT: 'This line is indented with a tab. Use spaces.',
  TAG_RESOLVE_FAILED: `A value that starts with ! is read as a tag. ${QUOTE_IT}`,
  UNEXPECTED_TOKEN:
    'Unexpected text. Check the indentation, and quote the whole value if it holds quotes, brackets or braces.',
};

export function syntaxCause(error: YAMLError, text: string): string {
  const [offset] = error.pos;
  const cause =
    text[offset - 1] === '$' && text[offset] === '{'
      ? `Inside { } or [ ], a value with \${…} needs quotes.`
      : (CAUSES[error.code] ?? `${error.message}.`);
  return `Not valid YAML. ${cause}`;
}
