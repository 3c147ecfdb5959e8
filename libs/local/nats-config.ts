import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export interface NatsSettings {
  name: string;
  host: string;
  port: number;
  storeDir: string;
  servicePassword: string;
  clientPassword: string;
}

export const NATS_SERVICE_USER = 'service';
export const NATS_CLIENT_USER = 'client';

/** The config that every deployment uses, after this server's address and the variables that it reads. */
export function natsConfig(settings: NatsSettings): string {
  const own = {
    server_name: settings.name,
    host: settings.host,
    port: settings.port,
    NATS_STORE: settings.storeDir,
    NATS_SERVICE_PASSWORD: settings.servicePassword,
    NATS_CLIENT_PASSWORD: settings.clientPassword,
  };
  const root = dirname(createRequire(import.meta.url).resolve('pawl/package.json'));
  const lines = Object.entries(own).map(([name, value]) => `${name}: ${JSON.stringify(value)}\n`);
  return `${lines.join('')}\n${readFileSync(join(root, 'deploy/helm/nats.conf'), 'utf8')}`;
}
