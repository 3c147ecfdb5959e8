/** One running service process of a local system. */
export interface DevService {
  name: 'intake' | 'dispatcher' | 'worker' | 'sink';
  pid: number;
  url: string;
}

/** The contents of `<dir>/env.json`, which exists only while `pawl dev` runs. */
export interface DevEnv {
  api_url: string;
  /** An operator's token. */
  token: string;
  /** Signs in to the clients' NATS account. */
  nats_url: string;
  /** A scratch database for the user's own tables. */
  database_url: string;
  services: DevService[];
}
