import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { PrivateApt, systemSources } from '../../dist/libs/local/apt.js';
import { cachedNats, installInCache } from '../../dist/libs/local/cache.js';
import { currentPlatform } from '../../dist/libs/local/platform.js';
import { onPath } from '../../dist/libs/local/on-path.js';
import { runProgram } from '../../dist/libs/local/run-program.js';

const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
const ON_MACOS = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const PACKAGE = 'chromium-headless-shell';

/** The machine's own Chromium, or else Debian's, unpacked into Pawl's cache without root. */
export async function launchChromium() {
  const [own] = [...NAMES.flatMap(onPath), ON_MACOS].filter(existsSync);
  const job = { link: join(dirname(cachedNats()), 'chromium'), inspect, install };
  const program = own ? { executablePath: own } : await installInCache(job, console.error);
  return chromium.launch({ ...program, args: ['--disable-gpu', '--disable-quic'] });
}

async function inspect(dir) {
  const libraries = ['usr/lib', 'lib']
    .map((lib) => join(dir, lib))
    .filter(existsSync)
    .flatMap((lib) => readdirSync(lib).map((name) => join(lib, name)))
    .flatMap((folder) => [folder, join(folder, 'pulseaudio')]);
  const env = {
    ...process.env,
    LD_LIBRARY_PATH: libraries.join(':'),
    FONTCONFIG_FILE: join(dir, 'fonts.conf'),
  };
  const executablePath = join(dir, 'usr/lib/chromium', PACKAGE);
  await runProgram(executablePath, ['--version'], { env, timeout: 60_000 });
  return { executablePath, env };
}

async function install(dir) {
  const platform = currentPlatform();
  if (platform.family[0] !== 'debian')
    throw new Error(`The console's tests need one of these on PATH: ${NAMES.join(', ')}.`);
  await PrivateApt.use({ sources: await systemSources(platform), platform }, async (apt) => {
    const plan = await apt.run('apt-get', ['install', '--simulate', '--no-install-recommends', PACKAGE]);
    const missing = [...plan.matchAll(/^Inst (z?lib\S+)/gm)].map(([, name]) => name);
    const libraries = missing.filter((name) => !/^lib(c6|c-)/.test(name));
    await apt.unpack([PACKAGE, 'chromium-common', 'fonts-dejavu-core', ...libraries], dir);
  });
  const fonts = `<dir>${dir}/usr/share/fonts</dir><cachedir>${dir}/font-cache</cachedir>`;
  const aliases = `<include>${dir}/etc/fonts/conf.avail</include>`;
  writeFileSync(join(dir, 'fonts.conf'), `<fontconfig>${fonts}${aliases}</fontconfig>`);
}
