#!/usr/bin/env node
// Runs Pawl beside its peers. See README.md in this folder, or pass --help.
import { benchmark } from './harness/benchmark.js';
import { installPeers } from './harness/install.js';
import { readOptions } from './harness/options.js';

const options = readOptions();
if (options.suite === 'workloads') installPeers();
process.exit(await benchmark(options));
