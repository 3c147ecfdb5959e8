import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { ensurePrograms } from '#local/programs';

/** A NATS server of a user's own, on loopback, with a connection to it. `settings` are lines of its config. */
export async function startNats(settings = '', login = {}, hasJetStream = true) {
  const dir = await mkdtemp(join(tmpdir(), 'pawl-nats-'));
  const jetstream = hasJetStream ? `jetstream { store_dir: "${dir}" }` : '';
  const config = `host: 127.0.0.1\nport: -1\nports_file_dir: "${dir}"\n${jetstream}\n${settings}`;
  await writeFile(join(dir, 'nats.conf'), config);
  const { path } = (await ensurePrograms(() => {})).nats;
  const server = spawn(path, ['--config', join(dir, 'nats.conf')], { stdio: 'ignore' });
  const exited = once(server, 'exit');
  const url = await addressIn(dir, AbortSignal.timeout(20_000));
  const nats = await connect({ servers: url, ...login });
  const manager = await jetstreamManager(nats, { checkAPI: false });
  return {
    url,
    nats,
    streams: manager.streams,
    publish: (subject, body, options?) => manager.jetstream().publish(subject, body, options),
    async messages(stream) {
      const { last_seq } = (await manager.streams.info(stream)).state;
      return Promise.all(
        Array.from({ length: last_seq }, (_, n) => manager.streams.getMessage(stream, { seq: n + 1 })),
      );
    },
    async stop() {
      await nats.close();
      server.kill('SIGKILL');
      await exited;
      await rm(dir, { recursive: true });
    },
  };
}

/** The server writes this file once it listens. */
async function addressIn(dir, signal) {
  for (; ; await delay(20, undefined, { signal })) {
    const ports = (await readdir(dir)).find((name) => name.endsWith('.ports'));
    const text = ports && (await readFile(join(dir, ports), 'utf8'));
    if (text) return JSON.parse(text).nats[0];
  }
}
