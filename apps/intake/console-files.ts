import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';

/** The files hold no data, so they take no token. */
export const CONSOLE_ROUTES = ['/', '/assets/*'];

const folder = (path: string) => fileURLToPath(new URL(`../../console/${path}`, import.meta.url));

/** The component library and the editor write style elements. With no outside source allowed, those can send nothing out. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/** An asset's name holds a hash of its content, so only the page is ever asked for again. */
export function serveConsole(server: FastifyInstance): void {
  void server.register(fastifyStatic, {
    root: folder('assets'),
    prefix: '/assets/',
    index: false,
    preCompressed: true,
    immutable: true,
    maxAge: '1y',
    setHeaders: (reply) => void reply.headers(HEADERS),
  });
  server.get('/', (_request, reply) =>
    reply.sendFile('index.html', folder(''), { immutable: false, maxAge: 0 }),
  );
}
