import type { Platform } from './platform.js';

export interface InstallWay {
  from: string;
  install: (dir: string) => Promise<void>;
}

/** How to find, check and install one server's programs. */
export interface ProgramRecipe<T> {
  id: 'postgres' | 'nats';
  title: string;
  /** The environment variable that overrides the search. */
  setting: string;
  /** Its place in the cache. */
  link(): string;
  /** Places on the machine where it may be, best first. */
  candidates(): string[];
  /** Rejects with the reason when the program at a place is unusable. */
  inspect(place: string): Promise<T>;
  /** The same for a folder that one of the ways filled. */
  inspectInstalled: (dir: string) => Promise<T>;
  /** The unattended ways to install it here, best first. */
  ways(platform: Platform, signal?: AbortSignal): InstallWay[];
}
