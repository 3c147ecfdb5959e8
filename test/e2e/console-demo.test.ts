import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { Client } from '#client/client';
import { CLI } from '../support/service.js';

it('pawl demo --keep gives a link to a system with traffic, trouble and runs, until Ctrl-C', async () => {
  const child = spawn(process.execPath, [CLI, 'demo', '--keep', '--json', '--orders', '100']);
  const [ended, complaints] = [once(child, 'close'), text(child.stderr)];
  onTestFinished(() => child.kill() && ended);
  let printed = '';
  for await (const line of createInterface({ input: child.stdout }))
    if ((printed += line).endsWith('}')) break;
  expect(printed || (await complaints)).toContain('console_url');
  const [url, token] = JSON.parse(printed).console_url.split('/#token=');
  const client = new Client({ url, token });

  const runs = (await client.runs('month-end')).items;
  expect(runs.map(({ status }) => status)).toEqual(['suspended', 'failed', 'succeeded']);
  await expect
    .poll(async () => (await client.health()).issues.map(({ automation, code }) => `${automation} ${code}`))
    .toEqual(
      expect.arrayContaining(['express-order-texts uncertain_items', 'orders-to-shipments dead_items']),
    );
  await expect.poll(async () => (await client.status('orders-to-table')).delivered).toBeGreaterThan(100);

  child.kill('SIGINT');
  expect(await ended).toEqual([0, null]);
  await expect(client.me()).rejects.toMatchObject({ code: 'server_unreachable' });
});
