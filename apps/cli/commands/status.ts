import { setTimeout as delay } from 'node:timers/promises';
import { type Client, collect } from '#client/client';
import { Problem } from '#client/problem';
import { isOutage } from '../failure.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { note, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { CLEAR_SCREEN, startWatching } from '../terminal/watching.js';
import { overview, statusView } from '../views/status.js';

export interface StatusOptions {
  watch: boolean;
  json: boolean;
}

interface Reading {
  answer: object;
  lines: string[];
}

const REFRESH_MS = 1000;

export async function status(name: string | undefined, { watch, json }: StatusOptions): Promise<void> {
  const client = connect();
  const read = () => (name === undefined ? readAll(client) : readOne(client, name));
  const first = await during('Reading', read);
  if (watch) await keepShowing(first, read, json);
  else if (json) printJson(first.answer);
  else print(first.lines.join('\n'));
}

/** A terminal is redrawn; anything else gets each change. It outlasts a restart of the server. */
async function keepShowing(first: Reading, read: () => Promise<Reading>, json: boolean): Promise<void> {
  const { redraws } = startWatching(json);
  const outage = (error: unknown) => {
    if (isOutage(error)) return error;
    throw error;
  };
  let shown = '';
  for (let reading: Reading | Problem = first; ; reading = await read().catch(outage)) {
    const current = reading instanceof Problem ? reading.message : JSON.stringify(reading.answer);
    if (redraws) {
      const lines = reading instanceof Problem ? [inert(reading.message)] : reading.lines;
      print(CLEAR_SCREEN + lines.join('\n'), '', paint.dim('Watching. Ctrl-C stops.'));
    } else if (current !== shown) {
      if (reading instanceof Problem) note(inert(reading.message));
      else if (json) printJson(reading.answer);
      else print(reading.lines.join('\n'), '');
    }
    shown = current;
    await delay(REFRESH_MS);
  }
}

async function readOne(client: Client, name: string): Promise<Reading> {
  const answer = await client.status(name);
  return { answer, lines: statusView(answer, Date.now()) };
}

async function readAll(client: Client): Promise<Reading> {
  const { items } = await collect((paging) => client.statuses(paging));
  return { answer: { items, next: null }, lines: overview(items) };
}
