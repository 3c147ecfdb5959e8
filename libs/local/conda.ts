import { onPath } from './on-path.js';
import { runProgram } from './run-program.js';

export function findConda(): string | undefined {
  return ['micromamba', 'mamba', 'conda'].flatMap(onPath)[0];
}

/** Installs packages of conda-forge, and of no other channel, into a new folder. */
export async function createCondaEnvironment(
  conda: string,
  prefix: string,
  packages: string[],
  signal?: AbortSignal,
): Promise<void> {
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels'];
  await runProgram(conda, [...args, '--channel', 'conda-forge', ...packages], { signal });
}
