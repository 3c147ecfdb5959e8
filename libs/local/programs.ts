import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '#documents/domain/wording';
import { installInCache } from './cache.js';
import { natsRecipe, type NatsProgram } from './nats-program.js';
import { currentPlatform, installCommand } from './platform.js';
import { postgresRecipe, type PostgresPrograms } from './postgres-programs.js';
import type { ProgramRecipe } from './program-recipe.js';
import type { Report } from './report.js';

export type { NatsProgram, PostgresPrograms };

export interface Programs {
  postgres: PostgresPrograms;
  nats: NatsProgram;
}

/** Finds the Postgres and NATS programs, and installs what is missing. Reports only when it installs. */
export async function ensurePrograms(report: Report, signal?: AbortSignal): Promise<Programs> {
  const [postgres, nats] = await Promise.allSettled([
    ensure(postgresRecipe, report, signal),
    ensure(natsRecipe, report, signal),
  ]);
  signal?.throwIfAborted();
  if (postgres.status === 'fulfilled' && nats.status === 'fulfilled') {
    return { postgres: postgres.value, nats: nats.value };
  }
  const failures = [postgres, nats].filter((result) => result.status === 'rejected');
  throw new Error(failures.map(({ reason }) => messageOf(reason)).join('\n\n'));
}

async function ensure<T>(recipe: ProgramRecipe<T>, report: Report, signal?: AbortSignal): Promise<T> {
  return (await find(recipe)) ?? install(recipe, report, signal);
}

async function find<T>(recipe: ProgramRecipe<T>): Promise<T | undefined> {
  const chosen = process.env[recipe.setting];
  if (chosen) {
    return recipe.inspect(resolve(chosen)).catch((error: unknown) => {
      throw new Error(
        `${recipe.setting} is ${chosen}, but ${existsSync(chosen) ? messageOf(error) : 'that does not exist'}. ` +
          `Point it at ${recipe.title}, or unset it to let Pawl find or install one.`,
      );
    });
  }
  // The cache comes first, so that a later system install does not change the version under existing data.
  const cached = await recipe.inspectInstalled(recipe.link()).catch(() => undefined);
  if (cached) return cached;
  for (const place of recipe.candidates().filter((path) => existsSync(path))) {
    const found = await recipe.inspect(place).catch(() => undefined);
    if (found) return found;
  }
  return undefined;
}

async function install<T>(recipe: ProgramRecipe<T>, report: Report, signal?: AbortSignal): Promise<T> {
  const platform = currentPlatform();
  const reasons: string[] = [];
  for (const way of recipe.ways(platform, signal)) {
    const announceAndInstall = (dir: string): Promise<void> => {
      report(`Installing ${recipe.title} from ${way.from}`);
      return way.install(dir);
    };
    try {
      const job = { link: recipe.link(), inspect: recipe.inspectInstalled, install: announceAndInstall };
      return await installInCache(job, report, signal);
    } catch (error) {
      signal?.throwIfAborted();
      reasons.push(`From ${way.from}: ${messageOf(error)}`.replaceAll(/^/gm, '  '));
    }
  }
  throw new Error(
    [
      `Pawl needs ${recipe.title} and could not install it here.`,
      ...reasons,
      `Run this, or set ${recipe.setting} to a copy that you have:`,
      `  ${installCommand(recipe.id, platform)}`,
    ].join('\n'),
  );
}
