import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { lsnText, parseLsn, parseMessage, parseRow } from './pgoutput.js';

const int = (bytes, value) => Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
const join = (...parts) => Buffer.concat(parts.flat(Infinity).map((part) => Buffer.from(part)));
const tupleBytes = (values) => [
  int(2, values.length),
  values.map((value) =>
    typeof value === 'string' ? ['t', int(4, Buffer.byteLength(value)), value] : value === null ? 'n' : 'u',
  ),
];

const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom('N', 'K', 'O', 't', 'n', 'u') }),
);
const tuple = fc.array(fc.oneof(text, fc.constantFrom(null, false)));
const uint32 = fc.nat(2 ** 32 - 1);
const lsn = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n });

it('reads back any insert, update and delete, after the buffer that brought it has been reused', async () => {
  await fc.assert(
    fc.property(
      uint32,
      fc.constantFrom('IN', 'UN', 'UKN', 'UON', 'DK', 'DO'),
      tuple,
      tuple,
      (relation, [kind, ...tags], before, after) => {
        const bytes = join(
          kind,
          int(4, relation),
          tags.map((tag) => [tag, tupleBytes(tag === 'N' ? after : before)]),
        );
        const message = parseMessage(bytes);
        bytes.fill(0);
        expect(message).toMatchObject({ kind: 'row', relation });
        expect(parseRow(message.data)).toEqual({
          before: tags[0] === 'N' ? null : before,
          after: tags.includes('N') ? after : null,
        });
      },
    ),
    { numRuns: 500 },
  );
});

it('reads back any relation', async () => {
  await fc.assert(
    fc.property(
      uint32,
      text,
      fc.array(fc.record({ name: text, typeOid: uint32 })),
      (relation, table, columns) => {
        const described = columns.map(({ name, typeOid }) => [
          int(1, 1),
          `${name}\0`,
          int(4, typeOid),
          int(4, 2 ** 32 - 1),
        ]);
        const bytes = join('R', int(4, relation), `\0${table}\0d`, int(2, columns.length), described);
        expect(parseMessage(bytes)).toEqual({ kind: 'relation', relation, columns });
      },
    ),
  );
});

it('keeps all 64 bits of a position and all 32 of a transaction id', async () => {
  await fc.assert(
    fc.property(lsn, lsn, uint32, fc.nat(), (commitLsn, endLsn, xid, seconds) => {
      const time = int(8, BigInt(seconds) * 1_000_000n);
      const committedAt = Date.UTC(2000, 0, 1, 0, 0, seconds);
      expect(parseMessage(join('B', int(8, commitLsn), time, int(4, xid)))).toEqual({
        kind: 'begin',
        commitLsn,
        committedAt,
        xid,
      });
      expect(parseMessage(join('C\0', int(8, commitLsn), int(8, endLsn), time))).toEqual({
        kind: 'commit',
        endLsn,
      });
      expect(parseLsn(lsnText(endLsn).toUpperCase())).toBe(endLsn);
    }),
  );
});
