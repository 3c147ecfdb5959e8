import { Client, collect } from '#client/client';
import { Problem } from '#client/problem';

const TIMEOUT_MS = 8000;

/** A well-behaved client: it repeats a request, at either intake, for as long as the answer says that it may pass. */
export class Api {
  /** By code, how often a request had to be repeated. */
  retries = {};
  #rig;
  #clients;
  #turn = 0;

  constructor(rig, urls, token) {
    this.#rig = rig;
    this.#clients = urls.map((url) => new Client({ url, token, timeoutMs: TIMEOUT_MS }));
  }

  async call(request) {
    for (let turn = this.#turn++, faults = 0; ; await this.#rig.sleep(100)) {
      try {
        return await request(this.#clients[turn++ % this.#clients.length]);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        this.retries[error.code] = (this.retries[error.code] ?? 0) + 1;
        if (this.retries[error.code] % 2000 === 0)
          this.#rig.log(`Still repeating requests that get ${error.code}`);
        if (error.status === 503 || error.status === 504 || error.code === 'source_down') continue;
        this.#rig.violated('bad_answer', `${error.status} ${error.code} for ${request}: ${error.message}`);
        if (++faults === 5) throw error;
      }
    }
  }

  apply(documents) {
    return this.call((client) => client.apply(documents));
  }

  status(name) {
    return this.call((client) => client.status(name));
  }

  /** Every page of a list. */
  async all(list) {
    return (await collect((paging) => this.call((client) => list(client, paging)))).items;
  }

  ledger(name, state) {
    return this.all((client, paging) => client.ledger(name, { state, ...paging }));
  }

  /** Null once the sync has nothing left to do but for its dead items; else what it has. */
  async backlog(name) {
    const { drives, ledger } = await this.status(name);
    const isBusy = ({ name, phase, lag }) => phase !== 'active' || (name === 'main' && lag > 0);
    return drives.some(isBusy) || ledger.retrying + ledger.waiting + ledger.uncertain > 0
      ? `${name}: ${JSON.stringify({ drives, ledger })}`
      : null;
  }
}
