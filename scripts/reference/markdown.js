export const code = (text) => `\`${text}\``;

/** Plain text, in which only what stands in backticks is marked up. */
export function prose(text = '') {
  return text.replace(/`[^`]*`|[<*[\\]|(?<!\w)_/g, (found) => (found.length > 1 ? found : `\\${found}`));
}

/** Nothing without rows, and no column that is empty throughout. The cells are not padded, so one change is one line. */
export function table(heads, rows) {
  if (rows.length === 0) return '';
  const kept = heads.flatMap((_, column) => (rows.some((row) => row[column]) ? [column] : []));
  const cell = (text = '') => text.replaceAll('|', '\\|').replace(/\s+/g, ' ');
  const line = (row) => `| ${kept.map((column) => cell(row[column])).join(' | ')} |`;
  return ['<!-- prettier-ignore -->', ...[heads, heads.map(() => '---'), ...rows].map(line)].join('\n');
}
