import { existsSync, readFileSync } from 'node:fs';

export interface Platform {
  /** The system's own name and those it derives from, such as `['ubuntu', 'debian']` or `['darwin']`. */
  family: string[];
  /** The Debian or Ubuntu release that its packages come from. */
  codename?: string;
}

export function currentPlatform(): Platform {
  const path = '/etc/os-release';
  return existsSync(path) ? parseOsRelease(readFileSync(path, 'utf8')) : { family: [process.platform] };
}

export function parseOsRelease(text: string): Platform {
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}=["']?([^"'\n]+)`, 'm').exec(text)?.[1];
  return {
    family: `${field('ID') ?? 'linux'} ${field('ID_LIKE') ?? ''}`.trim().split(/\s+/),
    codename: field('UBUNTU_CODENAME') ?? field('DEBIAN_CODENAME') ?? field('VERSION_CODENAME'),
  };
}

const COMMANDS: [family: string, postgres: string, nats?: string][] = [
  ['darwin', 'brew install postgresql@17', 'brew install nats-server'],
  ['rhel', 'sudo dnf module install postgresql:16/server'],
  ['fedora', 'sudo dnf install postgresql-server', 'sudo dnf install nats-server'],
  ['arch', 'sudo pacman -S postgresql', 'sudo pacman -S nats-server'],
  ['alpine', 'sudo apk add postgresql', 'sudo apk add nats-server'],
  ['suse', 'sudo zypper install postgresql-server'],
];

/** Debian and Ubuntu releases whose own Postgres is older than 15. */
const OLD_RELEASES = ['buster', 'bullseye', 'focal', 'jammy'];

/** The one command that installs a program by hand. Homebrew serves where the system has no recent package. */
export function installCommand(program: 'postgres' | 'nats', { family, codename = '' }: Platform): string {
  const [, postgres, nats] = COMMANDS.find(([name]) => family.includes(name)) ?? [];
  if (program === 'nats') return nats ?? 'brew install nats-server';
  if (family.includes('debian') && !OLD_RELEASES.includes(codename)) return 'sudo apt-get install postgresql';
  return postgres ?? 'brew install postgresql@17';
}
