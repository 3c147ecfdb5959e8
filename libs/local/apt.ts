import { chmodSync, mkdirSync, mkdtempDisposableSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '#documents/domain/wording';
import type { Platform } from './platform.js';
import { runProgram } from './run-program.js';

export interface AptSource {
  uri: string;
  suite: string;
  component: string;
}

/** The sources that the system takes its own release from, updates included. */
export async function systemSources({ codename }: Platform): Promise<AptSource[]> {
  const format = '$(REPO_URI) $(RELEASE) $(COMPONENT)';
  const listed = await runProgram('apt-get', ['indextargets', '--no-release-info', '--format', format]);
  const releases = [codename, 'stable', 'oldstable', 'testing', 'unstable', 'sid'];
  const sources = [...new Set(listed.split('\n'))]
    .map((line) => line.split(' '))
    .map(([uri = '', suite = '', component = '']) => ({ uri, suite, component }))
    .filter(({ component }) => component === 'main');
  const release = releases.find((name) => sources.some(({ suite }) => suite === name));
  if (!release) throw new Error(`apt has no source for ${codename ?? 'this release'}`);
  return sources.filter(({ suite }) => suite.replace(/-(updates|security)$/, '') === release);
}

/**
 * apt with its own sources, lists and cache. It keeps the system's proxy and mirror settings, needs
 * no root, changes nothing outside a temporary folder, and accepts only what the distribution signed.
 */
export class PrivateApt {
  private constructor(
    private readonly dir: string,
    private readonly signal?: AbortSignal,
  ) {}

  static async use<T>(
    { sources, platform, signal }: { sources: AptSource[]; platform: Platform; signal?: AbortSignal },
    work: (apt: PrivateApt) => Promise<T>,
  ): Promise<T> {
    using folder = mkdtempDisposableSync(join(tmpdir(), 'pawl-apt-'));
    const apt = new PrivateApt(folder.path, signal);
    apt.configure(sources, platform);
    // One bad source need not matter. Its list is dropped, and its error explains a later failure.
    const updateError = await apt
      .run('apt-get', ['update', '--error-on=any'])
      .then(() => undefined, messageOf);
    return await work(apt).catch((error: unknown) => {
      throw updateError ? new Error(`${messageOf(error)}\n${updateError}`) : error;
    });
  }

  run(program: 'apt-get' | 'apt-cache', args: string[]): Promise<string> {
    return runProgram(program, ['-q', '-c', join(this.dir, 'apt.conf'), ...args], {
      cwd: join(this.dir, 'packages'),
      env: { ...process.env, LC_ALL: 'C' },
      signal: this.signal,
    });
  }

  /** Downloads packages and unpacks their files. None of their scripts runs. */
  async unpack(packages: string[], target: string): Promise<void> {
    await this.run('apt-get', ['download', ...packages]);
    for (const file of readdirSync(join(this.dir, 'packages'))) {
      await runProgram('dpkg', ['-x', join(this.dir, 'packages', file), target], { signal: this.signal });
    }
  }

  private configure(sources: AptSource[], { family }: Platform): void {
    // As root, apt fetches as its own unprivileged user, who has to get in.
    chmodSync(this.dir, 0o755);
    for (const name of ['lists/partial', 'cache/archives/partial', 'packages', 'empty']) {
      mkdirSync(join(this.dir, name), { recursive: true });
    }
    const keyring = `/usr/share/keyrings/${family.includes('ubuntu') ? 'ubuntu' : 'debian'}-archive-keyring.gpg`;
    const lines = sources.map(
      ({ uri, suite, component }) =>
        `deb [signed-by=${keyring} target=Packages] ${uri} ${suite} ${component}\n`,
    );
    writeFileSync(join(this.dir, 'sources.list'), lines.join(''));
    writeFileSync(
      join(this.dir, 'apt.conf'),
      `#clear APT::Update;
#clear APT::Default-Release;
Dir::Etc::sourcelist "${this.dir}/sources.list";
Dir::Etc::sourceparts "${this.dir}/empty";
Dir::Etc::preferences "${this.dir}/empty/none";
Dir::Etc::preferencesparts "${this.dir}/empty";
Dir::State::lists "${this.dir}/lists";
Dir::Cache "${this.dir}/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Log "${this.dir}";
Acquire::Retries "2";
Acquire::AllowInsecureRepositories "false";
Acquire::AllowWeakRepositories "false";
APT::Get::AllowUnauthenticated "false";
`,
    );
  }
}
