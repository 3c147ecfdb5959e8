import { deepStrictEqual } from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jetstream } from '@nats-io/jetstream';
import { collect } from '../../../dist/libs/client/client.js';
import { inFlight, upTo } from '../harness/loops.js';
import { backlog, newFolder, newStream, plainEvent, plainRecord } from '../harness/shapes.js';

/** `open` gives a `sink`, and `records()` that reads back what has arrived there, in any order. */
const written = (open) => async (rig, size, name) => {
  const { sink, records } = await open(rig, `${name}_sink`);
  return {
    work: await backlog(rig, name, size, plainEvent, { sink }),
    check: async () =>
      deepStrictEqual(
        (await records()).sort((a, b) => a.id - b.id),
        upTo(size).map(plainRecord),
      ),
  };
};

async function thread({ client }, name) {
  await client.apply([{ kind: 'thread', name }]);
  return {
    sink: { port: 'thread', config: { thread: name } },
    records: async () =>
      (await collect((paging) => client.events(name, paging))).items.map(({ data }) => data),
  };
}

async function stream(rig, name) {
  const { nats } = await newStream(rig, name);
  return {
    sink: { port: 'nats.publish', config: { connection: name, subject: name } },
    async records() {
      const records = [];
      for await (const message of await (await jetstream(nats).consumers.get(name)).consume()) {
        records.push(message.json());
        if (message.info.pending === 0) return records;
      }
    },
  };
}

async function files(rig, name) {
  const folder = await newFolder(rig, name);
  const recordIn = async (file) => JSON.parse(await readFile(join(folder, file), 'utf8'));
  return {
    sink: { port: 'file', config: { connection: name, path: '${{ record.id }}.json' } },
    records: async () => inFlight(8, await readdir(folder), recordIn),
  };
}

const PARSERS = {
  csv: ([, ...lines]) => lines.map((line) => line.split(',')).map(([id, v]) => ({ id: Number(id), v })),
  jsonl: (lines) => lines.map((line) => JSON.parse(line)),
};

const rows = (format) => async (rig, name) => {
  const path = join(await newFolder(rig, name), 'rows');
  return {
    sink: { port: 'file.rows', config: { connection: name, path: 'rows', format } },
    records: async () => PARSERS[format]((await readFile(path, 'utf8')).trim().split(/\r?\n/)),
  };
};

export const sinkShapes = [
  { name: 'to-thread', title: 'Into a thread', size: 100_000, prepare: written(thread) },
  { name: 'to-nats', title: 'Into a stream, by `nats.publish`', size: 100_000, prepare: written(stream) },
  { name: 'to-files', title: 'Into a file for each record', size: 10_000, prepare: written(files) },
  { name: 'to-csv', title: 'Into a CSV file', size: 200_000, prepare: written(rows('csv')) },
  { name: 'to-jsonl', title: 'Into a JSON Lines file', size: 200_000, prepare: written(rows('jsonl')) },
];
