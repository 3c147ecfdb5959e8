import type { Schema } from '#documents/domain/schema';
import * as requests from '../requests.js';
import * as runs from '../run-requests.js';
import * as watch from '../watch-requests.js';
import { listOf, ref } from './components.js';
import type { RequestClass } from './request-schema.js';

/** What cannot be read from a controller. Shapes are only named here: each is defined where it is enforced. */
export interface Operation {
  id: string;
  summary: string;
  query?: RequestClass;
  body?: RequestClass;
  /** Keys of the body that a later step checks, and against what. */
  refines?: Record<string, Schema>;
  /** A body that no request class reads, by media type. */
  content?: Record<string, Schema>;
  answer: Schema;
  /** The status of a success, for a handler that sets its own. */
  status?: number;
  /** Further statuses that come with the same answer, and their meaning. */
  also?: Record<number, string>;
  /** Takes no token. */
  open?: true;
}

const PENDING = { 202: 'The command is stored and will be applied. Repeat it to get its outcome.' };
const OBJECT = { type: 'object' };
const PROBE = { type: 'object', properties: { status: { type: 'string' } }, required: ['status'] };
const HOOK = {
  summary: "Append a delivery that is signed as the thread's webhook says",
  content: { 'application/json': {}, 'application/x-www-form-urlencoded': OBJECT },
  answer: ref('AppendAnswer'),
  open: true,
} as const;

/** By method and path. The names of a path's parameters need not be the controller's. */
export const OPERATIONS: Record<string, Operation> = {
  'POST /api/v1/apply': {
    id: 'apply',
    summary: 'Check documents, and apply them if all are valid',
    body: requests.ApplyRequest,
    refines: { documents: { items: ref('Document') } },
    answer: ref('ApplyAnswer'),
  },
  'GET /api/v1/{collection}': {
    id: 'listDocuments',
    summary: 'List the documents that the caller may read',
    query: requests.ListQuery,
    answer: listOf('StoredDocument'),
  },
  'GET /api/v1/{collection}/{name}': {
    id: 'getDocument',
    summary: 'Get a document, with its secrets masked',
    answer: ref('StoredDocument'),
  },
  'DELETE /api/v1/{collection}/{name}': {
    id: 'deleteDocument',
    summary: 'Delete a resource that is not in use. For an automation this is the delete command',
    query: requests.DeleteQuery,
    answer: { anyOf: [ref('DeleteAnswer'), ref('CommandAnswer')] },
    also: PENDING,
  },
  'POST /api/v1/threads/{name}/events': {
    id: 'appendEvents',
    summary: 'Append one event, an array of events or JSON Lines',
    content: {
      'application/json': { anyOf: [ref('Event'), { type: 'array', items: ref('Event') }] },
      'application/x-ndjson': { type: 'string', description: 'One event on each line.' },
    },
    answer: ref('AppendAnswer'),
  },
  'GET /api/v1/threads/{name}/events': {
    id: 'listEvents',
    summary: "List a thread's events, newest first",
    query: watch.ThreadEventsQuery,
    answer: listOf('StoredEvent'),
  },
  'POST /hooks/{thread}': { id: 'receiveWebhook', ...HOOK },
  'POST /api/v1/hooks/{thread}': { id: 'receiveWebhookUnderApi', ...HOOK },
  'POST /api/v1/automations/{name}/commands': {
    id: 'sendCommand',
    summary: "Send a control or one of the kind's actions. The catalog gives each one's input",
    body: requests.CommandRequest,
    answer: ref('CommandAnswer'),
    status: 200,
    also: PENDING,
  },
  'GET /api/v1/automations/{name}/commands': {
    id: 'listCommands',
    summary: "List an automation's commands",
    query: requests.HistoryQuery,
    answer: listOf('HistoryEntry'),
  },
  'GET /api/v1/automations/{name}/commands/{request_id}': {
    id: 'getCommand',
    summary: 'Get the outcome of a command',
    answer: ref('CommandAnswer'),
  },
  'GET /api/v1/automations/{name}/status': {
    id: 'getStatus',
    summary: "Get an automation's drives, counts and issues",
    answer: ref('AutomationStatus'),
  },
  'GET /api/v1/status': {
    id: 'listStatuses',
    summary: 'List the status of each automation that the caller may read',
    query: requests.ListQuery,
    answer: listOf('AutomationStatus'),
  },
  'GET /api/v1/automations/{name}/ledger': {
    id: 'listLedger',
    summary: 'List the items that were not delivered at the first attempt',
    query: requests.LedgerQuery,
    answer: listOf('LedgerEntry'),
  },
  'GET /api/v1/automations/{name}/ledger/causes': {
    id: 'listLedgerCauses',
    summary: 'List the 100 largest groups of open items that share a state and a cause',
    answer: listOf('LedgerCause'),
  },
  'GET /api/v1/automations/{name}/activity': {
    id: 'getActivity',
    summary: "Get an automation's recent rate and lag",
    query: watch.ActivityQuery,
    answer: ref('Activity'),
  },
  'GET /api/v1/overview': {
    id: 'getOverview',
    summary: 'List the automations that the caller may read, worst first, with their totals',
    query: watch.OverviewQuery,
    answer: ref('Overview'),
  },
  'POST /api/v1/automations/source-samples': {
    id: 'sampleSource',
    summary: 'Read some payloads from a source, without moving a cursor',
    body: requests.SamplesRequest,
    answer: ref('SamplesAnswer'),
  },
  'POST /api/v1/automations/preview': {
    id: 'preview',
    summary: 'Show what an automation would deliver, without writing',
    body: requests.PreviewRequest,
    answer: ref('PreviewAnswer'),
  },
  'POST /api/v1/workflows/{name}/runs': {
    id: 'startRun',
    summary: 'Start a run, or with dry_run say what one would do',
    body: runs.RunRequest,
    answer: { anyOf: [ref('StartedRun'), ref('DryRun')] },
  },
  'GET /api/v1/workflows/{name}/runs': {
    id: 'listWorkflowRuns',
    summary: "List a workflow's runs, newest first",
    query: runs.RunsQuery,
    answer: listOf('RunSummary'),
  },
  'GET /api/v1/runs': {
    id: 'listRuns',
    summary: 'List the runs that the caller may read, newest first',
    query: runs.RunsQuery,
    answer: listOf('RunSummary'),
  },
  'GET /api/v1/runs/{id}': {
    id: 'getRun',
    summary: 'Get a run, with an entry for each step and iteration',
    query: runs.RunQuery,
    answer: ref('Run'),
  },
  'GET /api/v1/runs/{id}/events': {
    id: 'listRunEvents',
    summary: "List a run's events, oldest first",
    query: runs.EventsQuery,
    answer: listOf('RunEvent'),
  },
  'POST /api/v1/runs/{id}/resume': {
    id: 'resumeRun',
    summary: 'Go on with a failed run, or do it again from a step',
    body: runs.ResumeRequest,
    answer: ref('RunSummary'),
  },
  'POST /api/v1/runs/{id}/cancel': {
    id: 'cancelRun',
    summary: 'Cancel a run and its nested runs',
    answer: ref('RunSummary'),
  },
  'POST /api/v1/runs/{id}/steps/{step}/resolve': {
    id: 'resolveStep',
    summary: 'Settle an approval or an uncertain step',
    body: runs.ResolveRequest,
    answer: ref('RunSummary'),
  },
  'GET /api/v1/models/{name}/data': {
    id: 'listData',
    summary: 'List the latest version of each record, or the versions of one',
    query: runs.DataQuery,
    answer: listOf('DataRecord'),
  },
  'GET /api/v1/catalog': {
    id: 'getCatalog',
    summary: 'List the kinds, their commands and the ports, with their schemas',
    answer: ref('CatalogAnswer'),
  },
  'GET /api/v1/health': {
    id: 'getHealth',
    summary: 'List what needs a person, among all that the caller may read',
    answer: ref('Health'),
  },
  'GET /api/v1/services': {
    id: 'listServices',
    summary: 'List the service replicas that answer within half a second',
    answer: listOf('ServiceReplica'),
  },
  'GET /api/v1/me': { id: 'getCaller', summary: 'Say whose token this is', answer: ref('PrincipalEntry') },
  'GET /api/v1/{collection}/{name}/access': {
    id: 'getAccess',
    summary: "Get the caller's level on a resource, and its owner",
    answer: ref('Access'),
  },
  'POST /api/v1/principals': {
    id: 'createPrincipal',
    summary: 'Create a principal and its first token',
    body: requests.PrincipalRequest,
    answer: ref('IssuedToken'),
  },
  'GET /api/v1/principals': {
    id: 'listPrincipals',
    summary: 'List the principals',
    query: requests.ListQuery,
    answer: listOf('PrincipalEntry'),
  },
  'POST /api/v1/principals/{name}/tokens': {
    id: 'issueToken',
    summary: 'Issue another token',
    answer: ref('IssuedToken'),
  },
  'GET /api/v1/principals/{name}/tokens': {
    id: 'listTokens',
    summary: "List a principal's tokens, without their values",
    answer: listOf('TokenEntry'),
  },
  'DELETE /api/v1/principals/{name}/tokens': {
    id: 'revokeTokens',
    summary: "Revoke all of a principal's tokens",
    answer: ref('RevokeAnswer'),
  },
  'DELETE /api/v1/principals/{name}/tokens/{id}': {
    id: 'revokeToken',
    summary: 'Revoke one token',
    answer: ref('RevokeAnswer'),
  },
  'GET /api/v1/{collection}/{name}/grants': {
    id: 'listGrants',
    summary: "List a resource's owner and grants",
    answer: ref('GrantList'),
  },
  'PUT /api/v1/{collection}/{name}/grants/{principal}': {
    id: 'grant',
    summary: "Set a principal's level on a resource",
    body: requests.GrantRequest,
    answer: ref('Grant'),
  },
  'DELETE /api/v1/{collection}/{name}/grants/{principal}': {
    id: 'revokeGrant',
    summary: 'Take a grant away',
    answer: ref('Grant'),
  },
  'GET /api/v1/openapi.json': {
    id: 'getOpenApi',
    summary: 'Get this description',
    answer: OBJECT,
    open: true,
  },
  'GET /api/v1/documents.schema.json': {
    id: 'getDocumentSchema',
    summary: "Get the JSON Schema of documents for an editor, plugins' kinds and ports included",
    answer: OBJECT,
  },
  'GET /health/live': { id: 'live', summary: 'Check that this process answers', answer: PROBE, open: true },
  'GET /health/ready': {
    id: 'ready',
    summary: 'Check that this process reaches Postgres and NATS',
    answer: PROBE,
    also: { 503: 'It does not.' },
    open: true,
  },
};
