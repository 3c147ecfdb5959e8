import { unescape } from 'node:querystring';
import { MASK, scrubber } from './masking.js';

/** Of a header or a query parameter. Other values, such as a version or an account's id, are ordinary data too. */
const CREDENTIAL_NAME = /auth|token|key|secret|pass|cookie|session|sig|credential|jwt/i;
/** A long path segment with a digit, as in a webhook's URL. */
const PATH_TOKEN = /(?<=\/)(?=[^/]*\d)[^/]{20,}/g;
/** A shorter one may well be part of ordinary text. */
const DISTINCTIVE = 8;

interface Presented {
  url: string;
  /** All that every request carries. */
  headers: Record<string, string>;
  /** Those that are not sent as they are, such as a password. */
  others: string[];
}

/** Removes a connection's credentials from data that will be kept. Unlike an error's text, the rest must stay exact. */
export function credentialScrubber({ url, headers, others }: Presented): (text: string) => string {
  const { searchParams, pathname, password } = new URL(url);
  const sent = [...Object.entries(headers), ...searchParams]
    .filter(([name]) => CREDENTIAL_NAME.test(name))
    .flatMap(([name, value]) => [
      value,
      encodeURIComponent(value),
      value.split(' ').at(-1)!,
      ...(name === 'cookie' ? (value.match(/(?<==)[^;]+/g) ?? []) : []),
    ]);
  const long = [...sent, ...others, unescape(password)].filter(({ length }) => length >= DISTINCTIVE);
  const scrubLong = scrubber(long, DISTINCTIVE);
  const short = sent.filter(({ length }) => length >= DISTINCTIVE / 2 && length < DISTINCTIVE);
  const inContext = [
    ...short.map((value) => [JSON.stringify(value), `"${MASK}"`] as const),
    ...(pathname.match(PATH_TOKEN) ?? []).map((token) => [`/${token}`, `/${MASK}`] as const),
  ];
  return (text) =>
    short.includes(text)
      ? MASK
      : inContext.reduce((rest, [from, to]) => rest.replaceAll(from, to), scrubLong(text));
}
