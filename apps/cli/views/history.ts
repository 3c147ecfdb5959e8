import type { HistoryEntry } from '#client/answers';
import { textIn } from '#client/json-parts';
import { type JsonObject, stringifyJson } from '#expression/json';
import { ago } from '../terminal/format.js';
import { paint } from '../terminal/paint.js';
import { table } from '../terminal/table.js';

const STATES = { applied: paint.green, pending: paint.yellow, refused: paint.red };
/** Their input is a whole document, which no row has room for. */
const DECLARATIONS = new Set(['install', 'reconfigure']);
const LONGEST_DETAIL = 400;

export function historyView(entries: HistoryEntry[], now: number): string[] {
  return table<HistoryEntry>(
    [
      { title: 'when', text: (entry) => ago(entry.created_at, now) },
      { title: 'command', text: ({ command }) => command, color: () => paint.bold },
      { title: 'by', text: ({ principal }) => principal },
      { title: 'state', text: ({ state }) => state, color: ({ state }) => STATES[state] },
      { title: 'gen', align: 'right', text: ({ generation }) => String(generation ?? '-') },
      { title: 'request id', text: (entry) => entry.request_id, color: () => paint.dim, maxWidth: 40 },
      { title: 'detail', text: detailOf, maxWidth: LONGEST_DETAIL },
    ],
    entries,
  );
}

function detailOf({ command, input, state, outcome }: HistoryEntry): string {
  const asked = DECLARATIONS.has(command) ? '' : pairs(input);
  const answered = state === 'refused' ? textIn(outcome?.detail) : pairs(outcome ?? {});
  return [...new Set([asked, answered])].filter(Boolean).join(' → ');
}

function pairs(object: JsonObject): string {
  return Object.entries(object)
    .map(([key, value]) => `${key}=${textIn(value) || stringifyJson(value)}`)
    .join(' ');
}
