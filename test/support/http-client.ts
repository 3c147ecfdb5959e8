import { onTestFinished } from 'vitest';
import { scrubber } from '#connections/domain/masking';
import { httpConnection } from '#connections/http';

/** The client of an `http` connection, as a service would open it. */
export function openHttp(fields) {
  const document = { name: 'api', ...fields };
  const client = httpConnection.open(document, { scrub: scrubber(httpConnection.mask(document).secrets) });
  onTestFinished(() => client.close());
  return client;
}
