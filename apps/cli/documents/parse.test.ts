import { describe, expect, it } from 'vitest';
import { parseJson, stringifyJson } from '#expression/json';
import { yamlView } from '../views/yaml.js';
import { Environment } from './environment.js';
import { locate } from './locate.js';
import { parseSource } from './parse.js';

function parse(text: string, variables: NodeJS.ProcessEnv = {}) {
  const { documents, errors } = parseSource({ file: 'a.yaml', text }, new Environment(variables));
  return { documents, errors, json: stringifyJson(documents.map(({ value }) => value)) };
}

describe('reading documents', () => {
  it.each([
    ['several documents', '---\nname: a\n---\n# nothing\n---\nname: b\n---\n'],
    ['a list', '- name: a\n- name: b\n'],
    ['JSON indented with tabs', '[\n\t{\n\t\t"name": "a"\n\t},\n\t{"name":"b"}\n]'],
    ['CR', 'name: a\r---\rname: b\r'],
    ['CRLF', 'name: a\r\n---\r\nname: b\r\n'],
  ])('takes %s', (_form, text) => {
    expect(parse(text)).toMatchObject({ errors: [], json: '[{"name":"a"},{"name":"b"}]' });
  });

  it('keeps every digit of a number, and leaves dates and country codes as text', () => {
    const { json } = parse(
      'a: [9223372036854775807, 0.12345678901234567890123, 0x1f, +.5, 1., 2026-01-01, NO]',
    );
    expect(json).toBe('[{"a":[9223372036854775807,0.12345678901234567890123,31,0.5,1,"2026-01-01","NO"]}]');
  });

  it('follows aliases and merges', () => {
    expect(parse('a: &base { x: 1 }\nb: { <<: *base, y: 2 }').json).toBe('[{"a":{"x":1},"b":{"x":1,"y":2}}]');
  });

  it('reads back what `get` prints', () => {
    const text =
      '{"n":12345678901234567890.10,"__proto__":"true","1":"a\\u001b[2J\\u009b\\u202e","m":"x\\n\\ty\\n\\n"}';
    const lines = yamlView(parseJson(text));
    expect(lines.join('')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(parse(`${lines.join('\n')}\n`).json).toBe(stringifyJson([parseJson(text)]));
  });

  it('reads back a key named <<, which is no merge', () => {
    expect(parse(yamlView({ '<<': { a: 1 }, b: 2 }).join('\n')).json).toBe('[{"<<":{"a":1},"b":2}]');
  });

  it.each([
    ['a tab', 'a:\n\tb: 1', 2, 'tab'],
    ['a repeated key', 'kind: a\nname: b\nkind: c', 3, 'twice'],
    ['an unquoted condition', 'a: 1\nfilter: x ? y : z', 2, 'quotes'],
    ['an unquoted negation', 'a: 1\nfilter: !payload.paid', 2, 'quotes'],
    ['an unquoted variable in braces', 'a: 1\nb: { url: ${env:URL} }', 2, 'needs quotes'],
    ['an alias inside its anchor', 'a: &a\n  b: *a', 2, 'holds it'],
    ['infinity', 'a: .inf', 1, 'finite'],
    ['a value that is no mapping', 'a: 1\n---\nhello', 3, 'a kind and a name'],
  ])('names the line and the cause of %s', (_slip, text, line, cause) => {
    expect(parse(text).errors).toMatchObject([
      { file: 'a.yaml', line, message: expect.stringContaining(cause) },
    ]);
  });

  it.each([
    '*hunter2',
    '!hunter2',
    '"a" hunter2',
    '|hunter2',
    '"\\Uhunter2x"',
    '[hunter2',
    '!a!hunter2 x',
    '"hunter2',
  ])('does not repeat the secret in %s', (value) => {
    const { errors } = parse(`kind: connection\ntoken: ${value}\n`);
    expect(errors).toHaveLength(1);
    expect(JSON.stringify(errors)).not.toContain('hunter2');
  });
});

describe('variables', () => {
  it('are inserted as text, never read as YAML or filled again', () => {
    const value = 'a: "b"\n# $& ${env:OTHER}';
    const { documents } = parse('url: <${env:URL}> # ${env:UNSET}', { URL: value });
    expect(documents[0]?.value).toEqual({ url: `<${value}>` });
  });

  it('are each reported where they are unset', () => {
    expect(parse('a: ${env:ONE}\n---\nb: ${env:constructor}').errors).toMatchObject([
      { line: 1, column: 4, code: 'unset_variable', message: expect.stringContaining('ONE') },
      { line: 3, column: 4, code: 'unset_variable' },
    ]);
  });

  it('are taken out of messages again', () => {
    const environment = new Environment({ TOKEN: 'a.b"c+' });
    environment.fill('${env:TOKEN}', () => undefined);
    expect(environment.conceal('a.b"c+ or "a.b\\"c+"')).toBe('${env:TOKEN} or "${env:TOKEN}"');
  });
});

describe('placing a finding', () => {
  const block = 'kind: sync\ntransform:\n  map:\n    id: payload.\nsink:\n  config: { key: [a, b] }\n';
  const place = (text: string, path: (string | number)[], code = 'invalid') =>
    locate(parse(text).documents[0]!, { document: 0, path, code, message: '' });

  it('points at a value, an unknown key, or the mapping that lacks a key', () => {
    expect(place(block, ['sink', 'config', 'key', 1])).toMatchObject({
      line: 6,
      column: 22,
      path: 'sink.config.key[1]',
    });
    expect(place(block, ['sink', 'config', 'key'], 'unknown_key')).toMatchObject({ line: 6, column: 13 });
    expect(place(block, ['sink', 'port'])).toMatchObject({ line: 5, column: 1 });
  });

  it('quotes a line only if all of it belongs to the transform', () => {
    expect(place(block, ['transform', 'map', 'id']).excerpt).toBe('    id: payload.');
    expect(place(block, ['sink', 'config']).excerpt).toBeUndefined();
    expect(
      place('{ transform: { filter: x }, token: secret }', ['transform', 'filter']).excerpt,
    ).toBeUndefined();
  });
});
