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

const PUBLIC_SUBJECTS = ['pawl.thread.*', 'pawl.command'];

/**
 * The server's config file. Clients get an account of their own because permissions do not cover
 * reply addresses: inside the services' account, a client could have the server publish for it.
 */
export function natsConfig(settings: NatsSettings): string {
  const quote = (text: string): string => JSON.stringify(text);
  const perSubject = (entry: (subject: string) => string): string =>
    PUBLIC_SUBJECTS.map((subject) => entry(quote(subject))).join('\n      ');
  return `server_name: ${quote(settings.name)}
host: ${quote(settings.host)}
port: ${settings.port}
max_payload: 8MB

jetstream {
  store_dir: ${quote(settings.storeDir)}
  sync_interval: always
}

accounts {
  SERVICES {
    jetstream: enabled
    users: [{ user: ${quote(NATS_SERVICE_USER)}, password: ${quote(settings.servicePassword)} }]
    exports: [
      ${perSubject((subject) => `{ service: ${subject}, accounts: [CLIENTS] }`)}
    ]
  }
  CLIENTS {
    users: [
      {
        user: ${quote(NATS_CLIENT_USER)}
        password: ${quote(settings.clientPassword)}
        permissions {
          publish { allow: [${PUBLIC_SUBJECTS.map(quote).join(', ')}] }
          subscribe { allow: ["_INBOX.>"] }
        }
      }
    ]
    imports: [
      ${perSubject((subject) => `{ service: { account: SERVICES, subject: ${subject} } }`)}
    ]
  }
}
`;
}
