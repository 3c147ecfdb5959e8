import { hash } from 'node:crypto';

/** 132 bits of a hash, in letters, digits, `-` and `_`. */
export const digest = (text: string) => hash('sha256', text, 'base64url').slice(0, 22);

/** 48 bits of a digest, which a cursor can hold and add up as a double. */
export const numberOf = (text: string) => Buffer.from(text.slice(0, 8), 'base64url').readUIntBE(0, 6);

/** The same for the same digests, in any order. */
export const sumOf = (digests: Iterable<string>) =>
  [...digests].reduce((sum, each) => (sum + numberOf(each)) % 2 ** 48, 0);
