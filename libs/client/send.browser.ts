import type { Send } from './exchange.js';

/** A browser does not say whether a failed request had connected, so each such failure is `no_answer`. */
export const send: Send = async (address, { body, ...outgoing }) => {
  const response = await fetch(address, {
    ...outgoing,
    body: body as string | Uint8Array<ArrayBuffer> | undefined,
    redirect: 'manual',
  });
  return { status: response.status, text: await response.text() };
};
