import { expect, it } from 'vitest';
import { installCommand, parseOsRelease } from './platform.js';

it('takes a derivative for the release that its packages come from', () => {
  const mint = 'ID=linuxmint\nID_LIKE="ubuntu debian"\nVERSION_CODENAME=wilma\nUBUNTU_CODENAME=noble\n';
  expect(parseOsRelease(mint)).toEqual({ family: ['linuxmint', 'ubuntu', 'debian'], codename: 'noble' });
});

it.each([
  ['ID=debian\nVERSION_CODENAME=bookworm', 'sudo apt-get install postgresql'],
  ['ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=jammy', 'brew install postgresql@17'],
  ['ID=fedora', 'sudo dnf install postgresql-server'],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"', 'sudo dnf module install postgresql:16/server'],
])('names a command that gets a recent Postgres on %j', (release, command) => {
  expect(installCommand('postgres', parseOsRelease(release))).toBe(command);
});
