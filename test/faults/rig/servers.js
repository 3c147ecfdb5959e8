import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NATS_SERVICE_USER, natsConfig } from '#local/nats-config';
import { natsPlan } from '#local/nats-server';
import { LOOPBACK } from '#local/ports';
import { preparePostgres } from '#local/postgres-server';
import { Supervised } from '#local/supervised';

/** A server process that stays down until it is started again, and ends with this process. */
class Server {
  #plan;
  #folder;
  #running;

  constructor(plan, folder) {
    [this.name, this.#plan, this.#folder] = [plan.name, { ...plan }, folder];
  }

  start() {
    this.#running = new Supervised(this.#plan, this.#folder, () => {});
    return this.#running.start();
  }

  async end(signal) {
    this.#plan.ending = { signal, graceMs: 10_000 };
    await this.#running?.stop();
  }
}

export async function postgresIn(folder, programs) {
  const { plan, ...rest } = await preparePostgres(folder, programs.postgres, () => {});
  return Object.assign(new Server(plan, folder), rest);
}

/** With the config of `pawl dev`. Nodes of a cluster do not advertise each other, so clients keep to their proxies. */
export async function natsIn(folder, programs, count) {
  const nodes = [];
  for (let n = 0; n < count; n++) {
    const name = `nats-${n}`;
    nodes.push({ name, port: await folder.portFor(name), route: await folder.portFor(`${name}-route`) });
  }
  const { nats_service: servicePassword, nats_client: clientPassword } = folder.secrets;
  const routes = nodes.map(({ route }) => `"nats://${LOOPBACK}:${route}"`);
  return nodes.map(({ name, port, route }) => {
    const storeDir = join(folder.dir, name);
    const path = join(storeDir, 'nats.conf');
    const config = natsConfig({ name, host: LOOPBACK, port, storeDir, servicePassword, clientPassword });
    const cluster = `cluster { name: pawl, listen: "${LOOPBACK}:${route}", no_advertise: true, routes: [${routes.join()}] }`;
    mkdirSync(storeDir);
    writeFileSync(path, count > 1 ? config + cluster : config);
    return Object.assign(new Server({ ...natsPlan(programs.nats, path, port), name }, folder), {
      url: `nats://${NATS_SERVICE_USER}:${servicePassword}@${LOOPBACK}:${port}`,
    });
  });
}
