import type { Json, JsonObject } from '#expression/json';
import type {
  AppendAnswer,
  ApplyAnswer,
  AutomationStatus,
  CatalogAnswer,
  Collection,
  CommandAnswer,
  DeleteAnswer,
  Grant,
  GrantList,
  Health,
  HistoryEntry,
  IssuedToken,
  LedgerEntry,
  Level,
  List,
  OpenState,
  PreviewAnswer,
  PrincipalEntry,
  RevokeAnswer,
  SamplesAnswer,
  StoredDocument,
  TokenEntry,
} from './answers.js';
import { collect, pages, type Paging } from './paging.js';
import type { DataRecord, DryRun, Run, RunEvent, RunStatus, RunSummary, StartedRun } from './run-answers.js';
import { type ClientOptions, DEFAULT_TIMEOUT_MS, Transport } from './transport.js';
import type {
  Access,
  Activity,
  ActivityWindow,
  LedgerCause,
  Overview,
  OverviewFilter,
  ServiceReplica,
  StoredEvent,
} from './watch-answers.js';

export { collect, pages, type ClientOptions, type Paging };

export interface LedgerQuery extends Paging {
  /** Every open state when left out. */
  state?: OpenState | 'resolved';
  key?: string;
  /** One of `ledgerCauses`. */
  cause?: string;
}

export interface OverviewQuery extends Paging {
  /** Part of a name, in either case. */
  search?: string;
  show?: OverviewFilter;
}

export interface CommandRequest {
  command: string;
  request_id: string;
  input: JsonObject;
}

export interface SamplesRequest {
  /** A source port's name. */
  source: string;
  config: JsonObject;
  /** From 1 to 100. */
  limit: number;
}

export interface PreviewRequest {
  document: Json;
  /** At most 100 payloads. When left out, up to `limit` are read from the document's source. */
  samples?: Json[];
  limit?: number;
  /** Documents that it names and that need not be applied yet. In findings they count from 1. */
  with?: Json[];
  /** The instant after which `firings` are listed; now by default. */
  after?: string;
  /** Runs `transform.call` for each sample, which reaches the outside. Without this its items are not mapped. */
  call?: boolean;
}

export interface Resolution {
  /** For an iteration of a `forEach`. */
  index?: number;
  outcome: 'succeeded' | 'failed';
  /** What an uncertain step answered, if it is known. */
  output?: Json;
}

const PENDING_PAUSE_MS = 250;

/**
 * Pawl's HTTP API. Every failure is a `Problem`: the server's own, or one of these.
 *
 * - `server_unreachable`: no connection was made, so nothing happened.
 * - `no_answer`: the request may or may not have taken effect.
 * - `unexpected_answer`: something other than Pawl answered.
 *
 * No failed request is repeated, and no redirect is followed, so the token reaches `url` alone.
 */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  apply(documents: Json[], { dryRun = false } = {}): Promise<ApplyAnswer> {
    return this.#transport.call('POST', ['apply'], { json: { documents, dry_run: dryRun } });
  }

  list(collection: Collection, paging: Paging = {}): Promise<List<StoredDocument>> {
    return this.#transport.call('GET', [collection], { query: paging });
  }

  async listAll(collection: Collection): Promise<StoredDocument[]> {
    return (await collect((paging) => this.list(collection, paging))).items;
  }

  get(collection: Collection, name: string): Promise<StoredDocument> {
    return this.#transport.call('GET', [collection, name]);
  }

  delete(collection: Exclude<Collection, 'automations'>, name: string): Promise<DeleteAnswer> {
    return this.#transport.call('DELETE', [collection, name]);
  }

  deleteAutomation(name: string, requestId: string): Promise<CommandAnswer> {
    return this.#transport.call('DELETE', ['automations', name], { query: { request_id: requestId } });
  }

  /** Takes events as values, or as JSON Lines, which are sent as they are. 32 MiB at most. */
  append(thread: string, events: Json[] | string | Uint8Array): Promise<AppendAnswer> {
    const call = Array.isArray(events) ? { json: events } : { lines: events };
    return this.#transport.call('POST', ['threads', thread, 'events'], call);
  }

  /** Newest first. */
  events(thread: string, paging: Paging = {}): Promise<List<StoredEvent>> {
    return this.#transport.call('GET', ['threads', thread, 'events'], { query: paging });
  }

  command(automation: string, command: CommandRequest): Promise<CommandAnswer> {
    return this.#transport.call('POST', ['automations', automation, 'commands'], { json: command });
  }

  commandOutcome(automation: string, requestId: string): Promise<CommandAnswer> {
    return this.#transport.call('GET', ['automations', automation, 'commands', requestId]);
  }

  status(automation: string): Promise<AutomationStatus> {
    return this.#transport.call('GET', ['automations', automation, 'status']);
  }

  /** Of each automation that the caller may read, in order of name. */
  statuses(paging: Paging = {}): Promise<List<AutomationStatus>> {
    return this.#transport.call('GET', ['status'], { query: paging });
  }

  ledger(automation: string, query: LedgerQuery = {}): Promise<List<LedgerEntry>> {
    return this.#transport.call('GET', ['automations', automation, 'ledger'], { query });
  }

  /** The 100 largest groups of open items. */
  ledgerCauses(automation: string): Promise<List<LedgerCause>> {
    return this.#transport.call('GET', ['automations', automation, 'ledger', 'causes']);
  }

  activity(automation: string, window?: ActivityWindow): Promise<Activity> {
    return this.#transport.call('GET', ['automations', automation, 'activity'], { query: { window } });
  }

  /** Worst first. */
  overview(query: OverviewQuery = {}): Promise<Overview> {
    return this.#transport.call('GET', ['overview'], { query });
  }

  services(): Promise<List<ServiceReplica>> {
    return this.#transport.call('GET', ['services']);
  }

  /** Newest first. */
  history(automation: string, paging: Paging = {}): Promise<List<HistoryEntry>> {
    return this.#transport.call('GET', ['automations', automation, 'commands'], { query: paging });
  }

  health(): Promise<Health> {
    return this.#transport.call('GET', ['health']);
  }

  catalog(): Promise<CatalogAnswer> {
    return this.#transport.call('GET', ['catalog']);
  }

  /** The JSON Schema of every kind of document, for editors. */
  documentsSchema(): Promise<JsonObject> {
    return this.#transport.call('GET', ['documents.schema.json']);
  }

  /** Moves no cursor. */
  samples(request: SamplesRequest): Promise<SamplesAnswer> {
    return this.#transport.call('POST', ['automations', 'source-samples'], { json: request });
  }

  /** Writes nothing. */
  preview(request: PreviewRequest): Promise<PreviewAnswer> {
    return this.#transport.call('POST', ['automations', 'preview'], { json: request });
  }

  /** With a `requestId`, repeating the call gives the same run. */
  startRun(workflow: string, inputs: JsonObject = {}, requestId?: string): Promise<StartedRun> {
    return this.#transport.call('POST', ['workflows', workflow, 'runs'], {
      json: { inputs, request_id: requestId },
    });
  }

  /** Evaluates the guards, and executes no step. */
  dryRun(workflow: string, inputs: JsonObject = {}): Promise<DryRun> {
    return this.#transport.call('POST', ['workflows', workflow, 'runs'], { json: { inputs, dry_run: true } });
  }

  /** Newest first. Without a workflow, those of all that the caller may read. */
  runs(workflow: string | undefined, query: Paging & { status?: RunStatus } = {}): Promise<List<RunSummary>> {
    return this.#transport.call('GET', workflow ? ['workflows', workflow, 'runs'] : ['runs'], { query });
  }

  run(id: string, { outputs = true } = {}): Promise<Run> {
    return this.#transport.call('GET', ['runs', id], { query: { outputs } });
  }

  /** Oldest first. To follow a run, ask again with the last `seq` as `after`. */
  runEvents(id: string, paging: Paging = {}): Promise<List<RunEvent>> {
    return this.#transport.call('GET', ['runs', id, 'events'], { query: paging });
  }

  resumeRun(id: string, from?: string): Promise<RunSummary> {
    return this.#transport.call('POST', ['runs', id, 'resume'], { json: { from } });
  }

  cancelRun(id: string): Promise<RunSummary> {
    return this.#transport.call('POST', ['runs', id, 'cancel']);
  }

  /** Settles an approval or an uncertain step. */
  resolveStep(id: string, step: string, resolution: Resolution): Promise<RunSummary> {
    return this.#transport.call('POST', ['runs', id, 'steps', step, 'resolve'], { json: resolution });
  }

  /** The latest version of each record, in order of name; with a `name`, that record's versions, newest first. */
  data(model: string, query: Paging & { name?: string } = {}): Promise<List<DataRecord>> {
    return this.#transport.call('GET', ['models', model, 'data'], { query });
  }

  /** Whose token this is. */
  me(): Promise<PrincipalEntry> {
    return this.#transport.call('GET', ['me']);
  }

  access(collection: Collection, name: string): Promise<Access> {
    return this.#transport.call('GET', [collection, name, 'access']);
  }

  createPrincipal(name: string, { operator = false } = {}): Promise<IssuedToken> {
    return this.#transport.call('POST', ['principals'], { json: { name, operator } });
  }

  principals(paging: Paging = {}): Promise<List<PrincipalEntry>> {
    return this.#transport.call('GET', ['principals'], { query: paging });
  }

  createToken(principal: string): Promise<IssuedToken> {
    return this.#transport.call('POST', ['principals', principal, 'tokens']);
  }

  tokens(principal: string): Promise<List<TokenEntry>> {
    return this.#transport.call('GET', ['principals', principal, 'tokens']);
  }

  revokeToken(principal: string, tokenId: string): Promise<RevokeAnswer> {
    return this.#transport.call('DELETE', ['principals', principal, 'tokens', tokenId]);
  }

  revokeAllTokens(principal: string): Promise<RevokeAnswer> {
    return this.#transport.call('DELETE', ['principals', principal, 'tokens']);
  }

  /** Replaces the level that the principal had. */
  grant(collection: Collection, name: string, principal: string, level: Level): Promise<Grant> {
    return this.#transport.call('PUT', [collection, name, 'grants', principal], { json: { level } });
  }

  revokeGrant(collection: Collection, name: string, principal: string): Promise<Grant> {
    return this.#transport.call('DELETE', [collection, name, 'grants', principal]);
  }

  grants(collection: Collection, name: string): Promise<GrantList> {
    return this.#transport.call('GET', [collection, name, 'grants']);
  }
}

/**
 * Repeats a command until it is applied, or answers `pending` once `timeoutMs` has passed.
 * `send` must use one `request_id`, which makes the command take effect once.
 */
export async function untilApplied(
  send: () => Promise<CommandAnswer>,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<CommandAnswer> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const answer = await send();
    if (answer.state === 'applied' || performance.now() >= deadline) return answer;
    await new Promise((resolve) => setTimeout(resolve, PENDING_PAUSE_MS));
  }
}
