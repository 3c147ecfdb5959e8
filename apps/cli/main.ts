#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { declareRunCommands } from './program/run-commands.js';

const program = new Command('pawl').exitOverride();
declareRunCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
}
