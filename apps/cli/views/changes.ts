import type { Change } from '#client/answers';
import { describePath } from '#documents/domain/finding';
import type { Json } from '#expression/json';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { yamlView } from './yaml.js';

/** Each path, then what it loses and what it gains. */
export function changesView(changes: Change[]): string[] {
  return changes.flatMap(({ path, before, after }) => [
    inert(describePath(path)),
    ...side('-', before).map(paint.red),
    ...side('+', after).map(paint.green),
  ]);
}

function side(mark: string, value: Json | undefined): string[] {
  return value === undefined ? [] : yamlView(value).map((line) => `  ${mark} ${line}`);
}
