import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { checkSchema } from '#documents/domain/schema';
import { httpPagesSource } from '#ports/http/pages-source';
import { gate, json, startEndpoint } from '../support/endpoint.js';
import { openHttp } from '../support/http-client.js';
import { range } from '../support/syncs.js';

afterEach(() => vi.useRealTimers());
const skip = (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);
const linkTo = (target) => ({ link: `<${target}>; rel="next"` });
const pageOf = ({ query }) => Number(query.page ?? 1);
/** One record on each page. */
const numbered = (last) => (request) =>
  json(
    { data: [{ id: pageOf(request) }] },
    pageOf(request) < last ? linkTo(`?page=${pageOf(request) + 1}`) : {},
  );

/** Pulls as the engine does: from a source that is opened anew, and keeping the cursor when a pull fails. */
async function setUp(answer, given = {}, { base = '/v1', ...connection } = {}) {
  const api = await startEndpoint(answer);
  const client = openHttp({ url: api.url + base, ...connection });
  const config = { connection: 'api', path: '/items', items: 'body.data', key: 'payload.id', ...given };
  expect([...checkSchema(httpPagesSource.configSchema, config), ...httpPagesSource.validate(config)]).toEqual(
    [],
  );
  const open = () => httpPagesSource.open(config, { connection: () => client });
  const cursors = [null];
  async function poll(signal = AbortSignal.timeout(20_000)) {
    const [items, from] = [[], api.requests.length];
    let [page, fault] = [{ more: true }, undefined];
    while (page.more && !fault) {
      try {
        page = await open().pull({ cursor: cursors.at(-1), limit: 1000, signal });
        items.push(...page.items.map((item) => item.load()));
        cursors.push(JSON.parse(JSON.stringify(page.cursor)));
      } catch (error) {
        fault = error;
      }
    }
    const requests = api.requests.slice(from);
    const paths = requests.map(({ path }) => path);
    return { items, keys: items.map(({ key }) => key), fault, againInMs: page.againInMs, requests, paths };
  }
  async function listKeys() {
    const keys = [];
    for (let part = { cursor: null, done: false }; !part.done; keys.push(...part.keys))
      part = await open().pullKeys({ cursor: part.cursor, signal: AbortSignal.timeout(20_000) });
    return keys;
  }
  return { api, config, poll, listKeys, cursors };
}

describe('the next page', () => {
  it.each([{ has_more: true }, { nextPageToken: 'a' }, { links: { next: '/items?page=2' } }])(
    'is not passed over when only the body has it, as in %j',
    async (more) => {
      const answer = () => json({ data: [{ id: 1, next: 'a' }], ...more });
      const { poll, listKeys } = await setUp(answer);
      expect(await poll()).toMatchObject({ keys: ['1'], fault: { code: 'next_missing' } });
      await expect(listKeys()).rejects.toThrow('source.config.next');
      const firstOnly = await setUp(answer, { next: { url: 'null' } });
      expect(await firstOnly.listKeys()).toEqual(['1']);
    },
  );

  it('is asked for by a parameter that replaces the one in the query', async () => {
    const { poll } = await setUp(
      (request) => json({ data: pageOf(request) < 3 ? [{ id: pageOf(request) }] : [] }),
      {
        query: { page: 1, tag: ['a b', 'é&'] },
        next: { param: 'page', value: 'size(body.data) > 0 ? page + 1 : null' },
      },
    );
    const { keys, paths } = await poll();
    expect(keys).toEqual(['1', '2']);
    expect(paths.at(-1)).toBe('/v1/items?tag=a%20b&tag=%C3%A9%26&page=3');
  });

  it('may be named by an exact number or any text, until that is empty', async () => {
    const tokens = ['9223372036854775807', '"a+b&c=\\u0000/../#"', '""'];
    const { poll, api } = await setUp(
      () => [200, {}, `{"data":[],"next":${tokens[api.requests.length - 1]}}`],
      {
        next: { param: 'after', value: 'body.next' },
      },
    );
    expect((await poll()).requests.map(({ query }) => query.after)).toEqual([
      undefined,
      tokens[0],
      'a+b&c=\0/../#',
    ]);
  });

  it('is found by a link of any form, and leaves no secret in the cursor', async () => {
    const [segment, token] = ['path-secret-0123456789abcdef', 'bearer-secret-0123456789'];
    const links = () => [
      `${api.url}/${segment}/items?key=query-secret&page=2&access_token=${token}`,
      `/${segment}/other?page=3&sig=a%2Bb~`,
      'items?page=4#top',
      '?page=5',
    ];
    const { api, poll, cursors } = await setUp(
      (request) => json({ data: [{ id: pageOf(request) }], next: links()[pageOf(request) - 1] }),
      { next: { url: 'body.?next' } },
      { base: `/${segment}?key=query-secret`, auth: { type: 'bearer', token } },
    );
    expect((await poll()).paths).toEqual(
      ['items?K', 'items?K&page=2', 'other?K&page=3&sig=a%2Bb~', 'items?K&page=4', 'items?K&page=5'].map(
        (path) => `/${segment}/${path.replace('K', 'key=query-secret')}`,
      ),
    );
    expect(JSON.stringify(cursors)).not.toContain('secret');
  });

  it.each([
    'OTHER/v1/items',
    '/items',
    '/v10/items',
    '../admin',
    '/v1/%2e%2e/admin',
    '/v1/..%2fadmin',
    'http://[',
  ])('is not looked for at %s', async (link) => {
    const other = await startEndpoint();
    const { poll, listKeys } = await setUp(() =>
      json({ data: [{ id: 1 }] }, linkTo(link.replace('OTHER', other.url))),
    );
    const { keys, fault, paths } = await poll();
    expect([keys, fault.code, new Set(paths)]).toEqual([['1'], 'path_outside_base', new Set(['/v1/items'])]);
    await expect(listKeys()).rejects.toMatchObject({ code: 'path_outside_base' });
    expect(other.requests).toEqual([]);
  });

  it.each([1, 2, 37])(
    'that closes a loop of %i fails the listing until the API is mended',
    async (length) => {
      const { api, poll, listKeys, cursors } = await setUp((request) =>
        json(
          { data: [{ id: pageOf(request), at: api.requests.length }] },
          linkTo(`?page=${(pageOf(request) % length) + 1}`),
        ),
      );
      const { keys, fault } = await poll();
      expect([new Set(keys).size, fault.phase, fault.code]).toEqual([length, 'degraded', 'listing_loops']);
      expect(JSON.stringify(cursors.at(-1)).length).toBeLessThan(400);
      await expect(listKeys()).rejects.toMatchObject({ code: 'listing_loops' });
      api.answer = numbered(length);
      skip(2);
      expect((await poll()).fault).toBeUndefined();
    },
  );

  it('fails the listing when the API ignores its parameter', async () => {
    const { poll } = await setUp(() => json({ data: [{ id: 1 }] }), {
      next: { param: 'p', value: 'page + 1' },
    });
    const { fault, paths } = await poll();
    expect([fault.code, paths.length]).toEqual(['listing_loops', 3]);
  });
});

describe('a page', () => {
  const gzip = { 'content-encoding': 'gzip' };
  const large = () => `{"data":[],"pad":"${'x'.repeat(9 << 20)}"}`;

  it.each([
    ['fails', () => 500, 'http_500'],
    ['redirects', () => [302, { location: '/v1/items' }], 'http_302'],
    ['is never answered', () => 'drop', 'source_down'],
    ['is empty', () => 204, 'invalid_page'],
    ['is HTML', () => [200, {}, '<html>Signed in as header-secret'], 'invalid_page'],
    ['is half a value', () => [200, {}, '{"data":[{"id":2}'], 'invalid_page'],
    ['is not UTF-8', () => [200, {}, Buffer.from('{"data":[{"id":"é"}]}', 'latin1')], 'invalid_page'],
    ['is too deep', () => [200, {}, `{"data":${'['.repeat(5000)}${']'.repeat(5000)}}`], 'invalid_page'],
    [
      'is shorter than it says',
      () => [200, { 'content-length': 99, connection: 'close' }, '{"data":[]}'],
      'page_incomplete',
    ],
    ['is half a gzip', () => [200, gzip, gzipSync('{"data":[]}').subarray(0, -6)], 'page_incomplete'],
    ['is too large', () => [200, {}, large()], 'page_too_large'],
    ['unpacks too large', () => [200, gzip, gzipSync(large())], 'page_too_large'],
    ['has too many records', () => json({ data: range(25_001) }), 'page_too_large'],
    ['has too many values', () => json({ data: [range(500_001)] }), 'invalid_page'],
    ['has no list', () => json({ error: 'header-secret' }), 'invalid_page'],
    ['has null for its list', () => json({ data: null }), 'invalid_page'],
    ['has an object for its list', () => json({ data: { key: 'header-secret' } }), 'invalid_page'],
  ])('that %s is a failure, and the listing goes on from it', async (_, answer, code) => {
    const { api, poll, listKeys } = await setUp(
      (request) => (pageOf(request) === 2 ? answer() : numbered(3)(request)),
      {},
      { headers: { 'x-key': 'header-secret' } },
    );
    const { keys, fault } = await poll();
    expect([keys, fault.phase, fault.code]).toEqual([['1'], 'degraded', code]);
    expect(fault.message).toMatch(/^Page 2 (?!.*header-s)/);
    await expect(listKeys()).rejects.toMatchObject({ code });
    api.answer = numbered(3);
    expect((await poll()).keys).toEqual(['2', '3']);
  });

  it.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
    ['identity', String],
  ])('is read in the encoding %s, with a byte order mark', async (encoding, encode) => {
    const { poll } = await setUp(() => [
      200,
      { 'content-encoding': encoding },
      encode('\ufeff{"data":[{"id":"é"}]}'),
    ]);
    expect((await poll()).keys).toEqual(['é']);
  });

  it.each([
    [429, { 'retry-after': '120' }, 120_000],
    [429, {}, 1000],
    [503, { 'retry-after': 'Wed, 01 May 2024 12:01:00 GMT' }, 60_000],
    [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1714564830' }, 30_000],
  ])('that answers %i with %j is asked for again later', async (status, headers, againInMs) => {
    vi.setSystemTime('2024-05-01T12:00:00Z');
    const { api, poll } = await setUp((request) =>
      pageOf(request) === 2 ? [status, headers] : numbered(2)(request),
    );
    expect(await poll()).toMatchObject({ keys: ['1'], fault: undefined, againInMs });
    api.answer = numbered(2);
    expect((await poll()).keys).toEqual(['2']);
  });

  it('that refuses the credentials blocks, and one that hangs ends with its round', async () => {
    const { api, poll } = await setUp(() => 403);
    expect((await poll()).fault).toMatchObject({ phase: 'blocked', code: 'credentials_refused' });
    const round = new AbortController();
    api.answer = () => (round.abort(), gate().opened);
    expect((await poll(round.signal)).fault.code).toBe('source_down');
  });

  it.each([
    [410, 0, 2],
    [500, 20, 20],
  ])(
    'whose token has expired with %i starts the listing over, though not in a rush',
    async (status, first, second) => {
      const { api, poll } = await setUp((request) => (pageOf(request) === 2 ? status : numbered(3)(request)));
      if (first) await poll();
      skip(first);
      const restarted = await poll();
      expect(restarted.paths.slice(-3)).toEqual(['/v1/items?page=2', '/v1/items', '/v1/items?page=2']);
      expect(restarted.fault.code).toBe(`http_${status}`);
      expect((await poll()).paths).toEqual(['/v1/items?page=2']);
      skip(second);
      api.answer = (request) => ((api.answer = numbered(3)), pageOf(request) === 2 ? status : 418);
      expect(await poll()).toMatchObject({ keys: ['1', '2', '3'], fault: undefined });
    },
  );
});

describe('a record', () => {
  it('has a fingerprint that ignores the order of keys, and a new change for each listing', async () => {
    const texts = [
      '{"id":1,"n":9007199254740993}',
      '{"n":9007199254740993, "id":1}',
      '{"id":1,"n":9007199254740992}',
    ];
    const { api, poll } = await setUp(() => [
      200,
      {},
      `{"data":[{"id":1},${texts[api.requests.length - 1]}]}`,
    ]);
    const items = [...(await poll()).items, ...(await poll()).items, ...(await poll()).items];
    expect(items.map(({ fingerprint }) => fingerprint === items[0].fingerprint)).toEqual([true, true, false]);
    expect(new Set(items.map(({ change }) => change)).size).toBe(3);
  });

  it('without a key, or too large, is dead alone, and one without a key stops a listing of keys', async () => {
    const data = [{ id: 1 }, {}, { id: null }, { id: '' }, 7, { id: 2, text: 'x'.repeat(4 << 20) }];
    const { poll, listKeys } = await setUp(() => json({ data }));
    const codes = (await poll()).items.map(({ fault }) => fault?.code);
    expect(codes).toEqual([undefined, ...range(4).map(() => 'invalid_key'), 'row_too_large']);
    await expect(listKeys()).rejects.toMatchObject({ code: 'invalid_key' });
    data.splice(1, 4);
    expect(await listKeys()).toEqual(['1', '2']);
  });
});

describe('since', () => {
  const since = { param: 'since', value: 'payload.at' };
  const sent = ({ requests }) => requests.filter(({ query }) => !query.page).map(({ query }) => query.since);
  /** Two records a page, oldest change first. */
  const changed =
    (records) =>
    ({ query }) => {
      const page = pageOf({ query });
      const all = records
        .filter(({ at }) => !query.since || at > query.since)
        .sort((a, b) => (a.at < b.at ? -1 : 1));
      const next = `?${new URLSearchParams({ ...query, page: page + 1 })}`;
      return json({ data: all.slice(page * 2 - 2, page * 2) }, all.length > page * 2 ? linkTo(next) : {});
    };

  it('advances only after a whole listing, less the overlap, and is not sent for keys', async () => {
    const list = changed(range(5, 1).map((id) => ({ id, at: `2024-05-0${id}T12:00:00Z` })));
    const initial = '2024-05-02T00:00:00Z';
    const { api, poll, listKeys, config } = await setUp(
      (request) => (pageOf(request) === 2 ? 400 : list(request)),
      {
        since: { ...since, initial, overlap: '1h' },
      },
    );
    expect(sent(await poll())).toEqual([initial, initial]);
    api.answer = list;
    expect(sent(await poll())).toEqual([initial]);
    for (const _ of range(2)) expect(sent(await poll())).toEqual(['2024-05-05T11:00:00Z']);
    expect(await listKeys()).toEqual(['1', '2', '3', '4', '5']);
    config.since.value = 'payload.?at';
    expect(sent(await poll())[0]).toBe(initial);
  });

  it('misses no record that slips onto a page that has been read', async () => {
    const records = range(6, 1).map((at) => ({ id: at, at }));
    const { poll } = await setUp(
      (request) => {
        if (pageOf(request) === 2 && records.length === 6) records.shift();
        return changed(records)(request);
      },
      { since },
    );
    expect(new Set((await poll()).keys)).toEqual(new Set(['1', '2', '3', '4', '5', '6']));
    expect(sent(await poll())).toEqual(['6']);
  });

  it('does not follow a number of seconds into the future either', async () => {
    vi.setSystemTime(1_714_564_800_000);
    const { poll } = await setUp(() => json({ data: [{ id: 1, at: 4_102_444_800 }] }), { since });
    await poll();
    expect(sent(await poll())).toEqual(['1714564500']);
  });

  it('does not follow a record into the future, and says when no record has a usable value', async () => {
    vi.setSystemTime('2024-05-01T12:00:00Z');
    const records = [{ id: 1, at: '05/01/2024' }];
    const { poll } = await setUp(() => json({ data: records }), { since });
    expect((await poll()).fault.message).toContain('since.value must give an RFC 3339 time or a number');
    records.push({ id: 2, at: '2999-01-01T00:00:00Z' });
    expect((await poll()).keys).toEqual(['1', '2']);
    expect(sent(await poll())).toEqual(['2024-05-01T11:55:00Z']);
  });
});
