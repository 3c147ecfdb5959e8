import { describe, expect, it } from 'vitest';
import { parseSamples } from './read-samples.js';

const read = (text: string, asLines = false) => parseSamples([Buffer.from(text)], 2, asLines);

describe('reading samples', () => {
  it.each([
    ['', []],
    ['[1, 2]', [1, 2]],
    ['[1]\n[2]\n', [[1], [2]]],
    ['{"samples":[1],"output_schema":null}', [1]],
    ['{"samples":[1]}', [{ samples: [1] }]],
  ])('takes %j for %j', async (text, samples) => expect(await read(text)).toEqual({ samples, more: false }));

  it('takes a lone array in JSON Lines for one payload', async () => {
    expect((await read('[1, 2]\n', true)).samples).toEqual([[1, 2]]);
  });

  it('stops reading an endless input once it has enough', async () => {
    function* endless() {
      for (;;) yield Buffer.from('1\n');
    }
    expect(await parseSamples(endless(), 2, true)).toEqual({ samples: [1, 1], more: true });
  });
});
