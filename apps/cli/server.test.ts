import { describe, expect, it } from 'vitest';
import { findServer } from './server.js';

const local = { url: 'http://127.0.0.1:7295', token: 'local' };

describe('finding the server', () => {
  it('prefers the environment, and falls back to env.json', () => {
    const env = { PAWL_URL: 'http://127.0.0.1:1', PAWL_TOKEN: 'other' };
    expect(findServer(env, () => local)).toEqual({ url: env.PAWL_URL, token: 'other' });
    expect(findServer({ PAWL_TOKEN: 'other' }, () => local)).toEqual({ url: local.url, token: 'other' });
    expect(findServer({ PAWL_URL: '' }, () => local)).toEqual(local);
  });

  it('gives the token of env.json to its own address alone', () => {
    expect(findServer({ PAWL_URL: `${local.url}/` }, () => local)).toEqual(local);
    expect(() => findServer({ PAWL_URL: 'http://127.0.0.1:1' }, () => local)).toThrow('PAWL_TOKEN is not');
  });

  it('names the setting that is missing or malformed', () => {
    expect(() => findServer({}, () => null)).toThrow('PAWL_URL is not set');
    expect(() => findServer({ PAWL_URL: 'localhost:7295' }, () => null)).toThrow('PAWL_URL is not an http');
    expect(() => findServer({ PAWL_TOKEN: 'a\nb' }, () => local)).toThrow('PAWL_TOKEN holds');
  });
});
