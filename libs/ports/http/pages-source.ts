import { Problem } from '#client/problem';
import type { HttpClient } from '#connections/http-client';
import { canonicalJson } from '#expression/json';
import type { SourcePort } from '#plugin/source';
import { usesConnection } from '../references.js';
import { checkPages, type PagesConfig, pagesSchema } from './domain/pages-config.js';
import { Listings } from './listings.js';
import { PageReader } from './page-reader.js';

export const httpPagesSource: SourcePort<PagesConfig> = {
  name: 'http.pages',
  description: 'Lists the records of a JSON API page by page, and gives those that are new or changed.',
  configSchema: pagesSchema,
  validate: checkPages,

  describe: ({ connection, path, query = {}, items, key }) => ({
    references: usesConnection('http', connection),
    identity: canonicalJson([connection, path, query, items, key]),
    pace: 'polled',
    listsKeys: true,
  }),

  start(_config, _context, from = 'start') {
    if (from === 'start') return Promise.resolve(null);
    const detail = 'An API has no history to start within. Resync from "start", or set since.initial.';
    return Promise.reject(new Problem(422, 'invalid_input', detail));
  },

  open: (config, context) =>
    new Listings(config, new PageReader(config, context.connection<HttpClient>(config.connection))),
};
