import { request } from 'undici';
import type { Send } from './exchange.js';

/** Not `fetch`, which refuses ports such as 10080 and gives up on an answer after five minutes. */
export const send: Send = async (address, outgoing) => {
  const response = await request(address, { ...outgoing, headersTimeout: 0, bodyTimeout: 0 });
  return { status: response.statusCode, text: await response.body.text() };
};
