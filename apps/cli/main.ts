#!/usr/bin/env node
import { createProgram } from './program/program.js';

try {
  await createProgram().parseAsync();
} catch (error) {
  const { reportFailure } = await import('./program/report-failure.js');
  // A service or a half-started system may still hold handles, so the process would not end by itself.
  process.exit(await reportFailure(error, process.argv.includes('--json')));
}
