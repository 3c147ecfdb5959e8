import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { TEMPLATES } from '../../apps/console/editor/templates.js';
import { useConsole } from '../support/console.js';
import { startEndpoint } from '../support/endpoint.js';
import { EXAMPLE, usePlugins } from '../support/plugins/use-plugins.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { newTeam } from '../support/teams.js';

usePlugins(EXAMPLE);
const system = useSystem();
const open = useConsole(system);

const MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>';

/** Three orders lack a country, and two have a currency that the table refuses. */
async function failingSync() {
  const sync = await tableSync(system, {
    columns: `id int primary key, currency text check (currency = upper(currency)), country text`,
    source: { key: 'payload.id' },
    transform: { map: { id: 'payload.id', currency: 'payload.currency', country: 'payload.country' } },
  });
  await sync.emit(
    range(10).map((id) => ({
      data: { id, currency: id > 7 ? 'eur' : 'EUR', ...(id > 2 && { country: 'DE' }) },
    })),
  );
  await sync.drained(5);
  return sync;
}

/** `prepare` is guarded, `charge` fails for the account "b" while the endpoint refuses it, and `approve` depends on that. */
async function failedRun(answer = ({ body }) => (body.account === 'b' ? 422 : 200), inputs = {}) {
  const endpoint = await startEndpoint(answer);
  const name = system.name('billing');
  const call = (method, more = {}) => ({ modelName: name, method, ...more });
  const methods = {
    list: { http: { connection: name, path: '/list', body: {} } },
    charge: {
      http: { connection: name, path: '/charge', body: '${{ inputs }}' },
      writes: { name: '${{ inputs.account }}', attributes: '${{ inputs }}' },
    },
  };
  const steps = [
    { name: 'prepare', guard: '${{ 1 + 1 == 2 }}', task: call('list') },
    { name: 'list', depends: ['prepare'], task: call('list') },
    {
      name: 'charge',
      depends: ['list'],
      forEach: { item: 'account', in: ['a', 'b', 'c'] },
      task: call('charge', { inputs: { account: '${{ self.account }}' } }),
    },
    { name: 'approve', depends: ['charge'], task: { approval: { prompt: 'Close the books?' } } },
  ];
  await system.client.apply([
    { kind: 'connection', name, type: 'http', url: endpoint.url },
    { kind: 'model', name, methods },
    { kind: 'workflow', name, steps },
  ]);
  const { id } = await system.client.startRun(name, inputs);
  const status = async () => (await system.client.run(id)).status;
  await expect.poll(status).toBe('failed');
  return { name, id, endpoint, status };
}

describe('signing in', () => {
  it('takes a typed token or a link, leaves none in the address, and ends when it is revoked', async () => {
    const team = await newTeam(system);
    const view = await open('/', { token: null });
    await view.page.getByLabel('Token').fill('wrong');
    await view.button('Sign in').click();
    await view.sees('does not know this token');
    expect(await view.barriers()).toEqual([]);
    await view.page.getByText('prints a link').evaluate(({ style }) => (style.color = 'silver'));
    expect(await view.barriers()).toContainEqual(expect.stringContaining('color-contrast'));
    await view.page.getByLabel('Token').fill(` ${team.token}\n`);
    await view.page.keyboard.press('Enter');
    await view.sees('No automations yet');
    await view.button('Sign out').click();
    expect(await view.page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(
      team.token,
    );

    await view.page.goto(`${system.intake.url}/#token=${team.token}`);
    await view.sees(team.name);
    expect(view.page.url()).toBe(`${system.intake.url}/#/`);
    await system.client.revokeAllTokens(team.name);
    await view.sees('it has been revoked');
  });
});

describe('an operator', () => {
  it('finds bad records, fixes the mapping, replays, and sees the ledger drain', async () => {
    const sync = await failingSync();
    const view = await open('/');
    await view.sees('5 items are dead');
    await view.link('Open ledger').click();
    await view.button(/check_violation 2/).waitFor();
    await view.button(/expression_failed 3/).click();
    await expect
      .poll(() => view.panel('3 dead items').locator('tbody td:first-child').allInnerTexts())
      .toEqual(['0', '1', '2']);

    await view.link('Fix in the editor').click();
    await view.sees('0 of 4 pass');
    await view.typeAfter('currency:', '.upperAsci()');
    await view.button(/^Line 17 transform.map.currency.*upperAscii/).waitFor();
    expect(await view.page.locator('.cm-lintRange-error').first().innerText()).toContain('upperAsci()');
    expect(await view.button('Review changes').isDisabled()).toBe(true);
    await view.button('Revert').click();
    await view.typeAfter('currency:', '.upperAscii()');
    await view.sees('2 of 4 pass');
    await view.button(/^Show \d suggestion/).click();
    await view.button('Use for country').click();
    await view.typeAfter('country:', '.orValue("??")');
    await view.sees('4 of 4 pass');
    await view.button('Review changes').click();
    await view.sees('country: payload.country', view.dialog.locator('.cm-deletedChunk'));
    await view.sees('payload.?country.orValue("??")', view.dialog.locator('.cm-changedLine'));
    expect(await sync.status()).toMatchObject({ generation: 1 });
    await view.button('Apply').click();

    await view.sees('still has 5 dead items');
    await view.confirm('Replay all', 'Replay');
    await view.sees('The ledger is clear');
    expect(await sync.rows()).toEqual(
      range(10).map((id) => ({ id, currency: 'EUR', country: id > 2 ? 'DE' : '??' })),
    );
    await view.link('History').click();
    await view.page.getByRole('row', { name: /Replay operator applied replayed: 5/ }).waitFor();
  });

  it('decides an uncertain item by keyboard, and what waited behind it goes on', async () => {
    const endpoint = await startEndpoint(({ body }) => (body.v === 1 ? 500 : 200));
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit([1, 2].map((v) => ({ key: 'a', data: { v } })));
    await sync.until({ ledger: { uncertain: 1, waiting: 1 } });
    const view = await open(`/automations/${sync.name}/ledger`);
    const { keyboard } = view.page;
    const press = async (target) => {
      await target.waitFor();
      for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
        expect(tabs).toBeLessThan(40);
        await keyboard.press('Tab');
      }
      await keyboard.press('Enter');
    };

    await press(view.button('a').first());
    await view.sees('Did it arrive?');
    await view.sees('Waiting behind it: 1 later change');
    expect(await view.barriers()).toEqual([]);
    await keyboard.press('Escape');
    await expect.poll(() => view.page.evaluate(() => document.activeElement.textContent)).toBe('a');
    await keyboard.press('Enter');
    await press(view.button('It arrived: discard'));
    await press(view.dialog.getByRole('button', { name: 'Discard', exact: true }));
    await view.sees('This item is resolved');
    await sync.drained();
    expect(endpoint.requests.map(({ body }) => body.v)).toEqual([1, 2]);
  });

  it('resumes a failed run from a step, and approves it', async () => {
    const run = await failedRun();
    const view = await open('/runs');
    await view.link(new RegExp(run.name)).click();
    await view.button(/^prepare guarded .* 1 \+ 1 == 2/).waitFor();
    await view.button(/^approve skipped/).waitFor();
    await view.sees('answered 422', view.panel('Step charge'));

    run.endpoint.answer = () => 200;
    await view.button(/^list succeeded/).click();
    await view.button('Resume from here').click();
    await view.sees('list, charge, approve', view.dialog);
    await view.dialog.getByRole('button', { name: 'Resume' }).click();
    await view.button(/^approve needs approval/).click();
    await view.sees('Close the books?');
    await view.confirm('Approve');
    await view.sees('Run succeeded', view.panel('Events'));
    expect(await run.status()).toBe('succeeded');
    expect(run.endpoint.requests.filter(({ path }) => path === '/list')).toHaveLength(2);

    await view.go(`/models/${run.name}`);
    await view.button('a').click();
    await view.sees('Version 2', view.dialog);

    await view.go(`/workflows/${run.name}`);
    await view.confirm('Start a run', 'Start');
    await view.button(/^approve needs approval/).waitFor();
    await view.confirm('Cancel run');
    await view.sees('Run cancelled', view.panel('Events'));
  });

  it('finds the failed step among a thousand', async () => {
    const name = system.name('long');
    const steps = range(1000).map((n) => ({
      name: `s${n}`,
      task: { modelName: name, method: 'divide', inputs: { n } },
    }));
    await system.client.apply([
      { kind: 'model', name, methods: { divide: { value: '1 / (inputs.n - 987)' } } },
      { kind: 'workflow', name, steps },
    ]);
    const { id } = await system.client.startRun(name);
    const view = await open(`/runs/${id}`);
    await view.sees('Run failed', view.panel('Events'));
    expect(await view.panel('Steps').locator('tbody tr').first().innerText()).toMatch(/^s987\s.*\sfailed$/s);
    await view.button('s0').click();
    await view.sees('Output', view.panel('Step s0'));
  });

  it("sends a plugin's action and the controls, from the catalog", async () => {
    const endpoint = await startEndpoint();
    const name = system.name('dog');
    await system.client.apply([
      { kind: 'connection', name, type: 'http', url: endpoint.url },
      { kind: 'thread', name },
      {
        kind: 'watchdog',
        name,
        thread: name,
        after: '1h',
        notify: { connection: name, path: '/' },
        message: '${{ payload.note }}',
      },
    ]);
    const view = await open(`/automations/${name}`);
    const choose = async (command) => {
      await view.button('Commands').click();
      await view.page.getByRole('menuitem', { name: command }).click();
    };
    await choose('Test alert');
    await view.dialog.getByLabel('note').fill('from the console');
    await view.button('Test alert').click();
    await expect.poll(() => JSON.stringify(endpoint.accepted)).toContain('from the console');
    await view.button('Pause').click();
    await view.button('Resume').waitFor();
    expect(await system.status(name)).toMatchObject({ phase: 'paused' });

    await choose('Delete');
    expect(await view.button('Delete').isDisabled()).toBe(true);
    await view.dialog.getByLabel('to confirm').fill(name);
    await view.button('Delete').click();
    await view.page.getByRole('heading', { name: 'Overview' }).waitFor();
    await expect(system.status(name)).rejects.toMatchObject({ code: 'not_found' });
  });

  it("completes a new document, keeps its draft, and is told of someone else's change", async () => {
    const { items } = await system.client.apply(
      Object.values(TEMPLATES).map((text) => parse(text)),
      { dryRun: true },
    );
    expect(items.map(({ result }) => result)).toEqual(Array(5).fill('created'));

    const view = await open('/threads');
    await view.link('New thread').first().click();
    await view.sees('valid');
    await view.typeAfter('retention', '\ndedupe');
    await expect
      .poll(async () => {
        await view.page.keyboard.press('Control+Space');
        // Each press closes the list for a moment.
        await view.page.getByRole('option').first().waitFor({ timeout: 2000 });
        return view.page.getByRole('option').allInnerTexts();
      })
      .toEqual(['dedupe_window']);
    // The list ignores a click while it is being refreshed.
    await expect
      .poll(async () => {
        await view.page
          .getByRole('option')
          .click({ timeout: 1000 })
          .catch(() => {});
        return view.page.locator('.cm-content').first().innerText();
      })
      .toContain('dedupe_window');
    await view.page.keyboard.insertText('5m');
    await view.confirm('Review changes', 'Apply');
    await view.sees('No events yet');

    await view.link('Editor').click();
    await view.typeAfter('retention', '\nnats: true');
    await view.link('Overview').click();
    await system.client.apply([{ ...(await system.client.get('threads', 'my-events')), retention: '7d' }]);
    await view.go('/threads/my-events/document');
    await view.button('Review changes').click();
    await view.sees('Someone has changed it');
    await view.button('Apply').click();
    await view.sees('my-events is changed');
    expect(await system.client.get('threads', 'my-events')).toMatchObject({
      dedupe_window: '5m',
      nats: true,
    });
  });
});

describe('a reader', () => {
  it('sees what was granted, and no controls', async () => {
    const [sync, hidden, run, reader] = await Promise.all([
      failingSync(),
      tableSync(system),
      failedRun(),
      newTeam(system, 'reader'),
    ]);
    const grant = (level) =>
      Promise.all([
        system.client.grant('automations', sync.name, reader.name, level),
        system.client.grant('workflows', run.name, reader.name, level),
      ]);
    const CONTROL = /Pause|Resume|Run now|Commands|Replay|Discard|Review|Start a run|Fix in/;
    const pages = [
      [`/automations/${sync.name}/ledger`, (view) => view.button(/expression_failed/).click()],
      [`/automations/${sync.name}/document`, (view) => view.sees('payload.country')],
      [`/runs/${run.id}`, (view) => view.sees('answered 422')],
      [`/workflows/${run.name}`, (view) => view.panel('Newest first').locator('tbody').waitFor()],
    ];
    await grant('read');
    const view = await open('/', { token: reader.token });
    await view.link(sync.name).waitFor();
    expect(await view.link(hidden.name).count()).toBe(0);
    /** From a fresh load, and only once the grant has been read, so that a count of none means something. */
    const visit = async ([path, arrive]) => {
      await view.page.goto('about:blank');
      await Promise.all([
        view.page.waitForResponse(/\/access$/).then((response) => response.finished()),
        view.go(path),
      ]);
      await arrive(view);
      return view.page.locator('main').locator('a, button').filter({ hasText: CONTROL });
    };
    for (const page of pages) expect(await (await visit(page)).allInnerTexts(), page[0]).toEqual([]);

    await grant('write');
    for (const page of pages.toReversed()) await (await visit(page)).first().waitFor();
    await view.button('Commands').click();
    await view.page.getByRole('menuitem', { name: 'Resync' }).waitFor();
    expect(await view.page.getByRole('menuitem', { name: /^(Delete|Set execution)/ }).count()).toBe(0);
  });
});

describe('every page', () => {
  it('shows markup in keys, payloads and errors as text, and numbers exactly', async () => {
    const endpoint = await startEndpoint(() => [422, {}, MARKUP]);
    const [sync, run] = await Promise.all([
      webhookSync(system, endpoint),
      failedRun(() => [422, {}, MARKUP], { note: MARKUP }),
    ]);
    await sync.emit(
      `{"key":${JSON.stringify(MARKUP)},"data":{"__proto__":${JSON.stringify(MARKUP)},"big":9007199254740993.10}}`,
    );
    await sync.drained(1);
    const view = await open(`/automations/${sync.name}/ledger`);
    const payload = `"__proto__": ${JSON.stringify(MARKUP)}, "big": 9007199254740993.10`;
    const staysText = async (...texts) => {
      for (const text of texts) await view.sees(text);
      expect(await view.page.locator('body script, img[src=x]').count()).toBe(0);
    };
    await view.button(MARKUP).click();
    await staysText(`Record ${MARKUP}`, `Unprocessable Entity: ${MARKUP}`, payload);
    await view.go(`/automations/${sync.name}/document`);
    await staysText(payload);
    await view.go(`/threads/${sync.name}`);
    await view.button('upsert').click();
    await staysText(payload);
    await view.go(`/runs/${run.id}`);
    await staysText(`Unprocessable Entity: ${MARKUP}`, JSON.stringify(MARKUP));
  });

  it.each([
    ['light', { width: 1280, height: 900 }],
    ['dark', { width: 375, height: 700 }],
  ])('fits the window and has no serious barrier in the %s theme at %j', async (colorScheme, viewport) => {
    const [sync, run] = await Promise.all([failingSync(), failedRun()]);
    const base = `/automations/${sync.name}`;
    const view = await open('/', { colorScheme, viewport });
    const stops = [
      ['/', () => view.sees('5 items are dead')],
      [base, () => view.sees('Lag, in items')],
      [`${base}/ledger`, () => view.button(/expression_failed/).click()],
      [`${base}/history`, () => view.button('Install').click()],
      [`${base}/document`, () => view.sees('0 of 4 pass')],
      [
        `${base}/document`,
        () => view.typeAfter('currency:', '.trim()').then(() => view.button('Review changes').click()),
      ],
      ['/runs', () => view.sees(run.name)],
      [`/runs/${run.id}`, () => view.button(/^prepare guarded/).waitFor()],
      [`/workflows/${run.name}`, () => view.button('Start a run').click()],
      [`/models/${run.name}`, () => view.button('a').waitFor()],
      ['/connections', () => view.sees(sync.name)],
      [`/threads/${sync.name}`, () => view.sees('"id":9')],
    ];
    const found = [];
    for (const [path, arrive] of stops) {
      await view.go(path);
      await arrive();
      found.push(...(await view.barriers()).map((barrier) => [path, barrier]));
    }
    expect(found).toEqual([]);
  });
});
