#!/usr/bin/env node
// Times the console's pages on a large system, or a small one. Start one with `pawl dev --dir <folder>`, then:
//   node test/bench/console.js fill <folder> [small]
//   node test/bench/console.js time <folder> [small]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { Client } from '../../dist/libs/client/client.js';
import { launchChromium } from '../support/chromium.js';
import { fill, LARGE, SMALL } from './commands/fill.js';

const TIMES = 3;

const [job, dir, size] = process.argv.slice(2);
const sizes = size === 'small' ? SMALL : LARGE;
if (!['fill', 'time'].includes(job) || !dir)
  throw new Error('Usage: console.js fill|time <folder of a running pawl dev> [small]');
const env = JSON.parse(readFileSync(join(dir, 'env.json'), 'utf8'));
const operator = new Client({ url: env.api_url, token: env.token });
const { token } = await (job === 'fill' ? operator.createPrincipal('team') : operator.createToken('team'));
const team = new Client({ url: env.api_url, token });

/** For each page, its address and the texts that are all there once it can be used. */
async function pagesOf() {
  const [run] = (await team.runs('wide')).items;
  const [brief] = (await team.runs('brief')).items;
  const [rarest] = (await team.ledgerCauses('failing')).items.slice(-1);
  const [automations, dead, iterations] = [sizes.automations, sizes.dead, sizes.iterations].map((size) =>
    size.toLocaleString('en'),
  );
  const ledger = '/automations/failing/ledger';
  return [
    ['overview', '/', automations, 'items are dead', 'sync-1'],
    ['overview, searched', `/?search=sync-${sizes.automations - 1}`, `sync-${sizes.automations - 1}`],
    ['automation', '/automations/failing', 'Maps 3 fields', 'Lag, in items'],
    ['ledger', ledger, dead, 'expression_failed', 'Page 1'],
    ['ledger, its rarest cause', `${ledger}?state=dead&cause=${rarest.cause}`, 'Replay these', '{"id":'],
    ['ledger, by key', `${ledger}?key=98`, 'Updated98dead'],
    ['history', '/automations/sync-1/history', 'Run nowteamapplied'],
    ['editor', '/automations/failing/document', 'postgres.table'],
    [
      'editor, with its preview',
      '/automations/failing/document',
      'postgres.table',
      ' pass',
      'expression_failed',
    ],
    ['runs', '/runs', run.id.slice(0, 8)],
    ['run', `/runs/${run.id}`, `${iterations} iterations`, 'Run succeeded'],
    ['model', '/models/counter', '{"n":'],
    ['thread', '/threads/failing', `{"id":${sizes.dead},`],
    ['workflow', '/workflows/brief', brief.id.slice(0, 8)],
    ['workflows', '/workflows', 'each, ask'],
    ['models', '/models', 'count, note'],
    ['threads', '/threads', 'thread-0'],
    ['connection', '/connections/scratch', 'postgres://'],
    ['new automation', '/automations/~new', 'kind: sync'],
  ];
}

/** Runs in the page. It gives the instant of the first frame after the one in which the texts were all there. */
function whenShown(texts) {
  return new Promise((resolve, reject) => {
    const look = () => {
      const shown = document.querySelector('main')?.textContent ?? '';
      if (texts.every((text) => shown.includes(text)))
        requestAnimationFrame(() => resolve(performance.now()));
      else if (performance.now() > 60_000) reject(new Error(`The page lacks one of: ${texts.join(', ')}`));
      else requestAnimationFrame(look);
    };
    look();
  });
}

/** `cold` starts with an empty cache. `clicked` goes there from another page of a console that is open. */
async function timePage(browser, path, texts) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 860 } });
  await context.addInitScript((value) => sessionStorage.setItem('pawl-token', value), token);
  const page = await context.newPage();
  await page.goto(`${env.api_url}/#${path}`, { waitUntil: 'commit' });
  const cold = await page.evaluate(whenShown, texts);
  await page.goto(`${env.api_url}/#/connections`);
  await page.reload();
  await page.evaluate(whenShown, ['scratch']);
  const left = await page.evaluate((to) => ((location.hash = to), performance.now()), path);
  const clicked = (await page.evaluate(whenShown, texts)) - left;
  await context.close();
  return { cold, clicked };
}

async function time() {
  const browser = await launchChromium();
  const results = {};
  try {
    for (const [title, path, ...texts] of await pagesOf()) {
      const taken = [];
      while (taken.length < TIMES) taken.push(await timePage(browser, path, texts));
      const median = (kind) => Math.round(taken.map((each) => each[kind]).sort((a, b) => a - b)[TIMES >> 1]);
      results[title] = { 'cold ms': median('cold'), 'clicked ms': median('clicked') };
    }
  } finally {
    await browser.close();
    console.table(results);
  }
}

async function fillSystem() {
  const database = new pg.Pool({ connectionString: env.database_url, allowExitOnIdle: true });
  await fill({ client: operator, database, databaseUrl: env.database_url }, team, sizes);
}

await (job === 'fill' ? fillSystem() : time());
