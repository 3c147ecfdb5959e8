import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));

/** One real service process. Nothing restarts it, so a test decides how long it stays dead or frozen. */
export class Service {
  url = '';
  /** Every line that it has written, across restarts. */
  output = [];
  #child;
  #exited;

  /** `flags` are for Node itself. */
  constructor(name, env, flags = []) {
    Object.assign(this, { name, env, flags });
  }

  get pid() {
    return this.#child.pid;
  }

  get logs() {
    return this.output.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  get isRunning() {
    return this.#child !== undefined && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** The signal or the exit code. */
  get ending() {
    return this.#child.signalCode ?? this.#child.exitCode;
  }

  async start() {
    if (this.isRunning) return this;
    const env = { ...process.env, PAWL_PORT: '0', PAWL_HOST: '127.0.0.1', ...this.env };
    const child = spawn(process.execPath, [...this.flags, CLI, 'serve', this.name], {
      env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    this.#child = child;
    this.#exited = once(child, 'close');
    await new Promise((resolve, reject) => {
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on('line', (line) => {
          this.output.push(line);
          if (line.includes('"msg":"Ready"')) resolve((this.url = JSON.parse(line).url));
        });
      }
      void this.#exited.then(() => reject(new Error(`${this.name} ended:\n${this.output.join('\n')}`)));
    });
    return this;
  }

  /** For a module that `flags` has loaded into the process. Resolves with its answer, or with nothing if it ends first. */
  async tell(message) {
    const answered = once(this.#child, 'message').catch(() => []);
    this.#child.send(message, () => {});
    return (await Promise.race([answered, this.#exited.then(() => [])]))[0];
  }

  freeze() {
    this.#child.kill('SIGSTOP');
  }

  thaw() {
    this.#child.kill('SIGCONT');
  }

  /** Resolves with the exit code. */
  async end(signal) {
    this.#child?.kill(signal);
    return (await this.#exited)?.[0];
  }

  kill() {
    return this.end('SIGKILL');
  }
}
