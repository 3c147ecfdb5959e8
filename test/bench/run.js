#!/usr/bin/env node
// Runs Pawl beside its peers. See README.md in this folder, or pass --help.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { installPeers, nodeForPeers } from './harness/install.js';
import { readOptions } from './harness/options.js';

const options = readOptions();
if (options.suite === 'workloads') installPeers();
const node = nodeForPeers();

if (node === process.execPath) {
  // Only now is there a Node that can load the peers.
  const { benchmark } = await import('./harness/benchmark.js');
  process.exit(await benchmark(options));
}

// Pawl's services run on the Node that starts them, so every side gets the same one.
const child = spawn(node, process.argv.slice(1), { stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
const [code] = await once(child, 'exit');
process.exit(code ?? 1);
