import type { OpenState } from '#client/answers';
import type { JsonObject } from '#expression/json';
import type { SourceItem, StartPoint } from '#plugin/source';
import { MAIN_DRIVE } from '../../drives/domain/drive.js';
import type { AutomationDocument } from '../../kinds/domain/blueprint.js';
import type { Wiring } from './wiring.js';

/** The fold of an automation's events. */
export interface Automation {
  id: string;
  name: string;
  generation: number;
  owner: string;
  subject: string;
  identityGeneration: number;
  document: AutomationDocument;
  wiring: Wiring;
  drives: Record<string, { paused: boolean }>;
}

export type AutomationEvent =
  | { type: 'installed'; id: string; owner: string; document: AutomationDocument; wiring: Wiring }
  | { type: 'reconfigured'; document: AutomationDocument; wiring: Wiring }
  | { type: 'source_replaced' }
  | { type: 'sink_replaced' }
  | { type: 'keying_changed' }
  | { type: 'became_at_most_once' }
  | { type: 'drives_changed'; added: string[]; removed: string[] }
  | { type: 'rescheduled'; drive: string; after: number }
  | { type: 'paused' | 'resumed'; drives: string[] }
  | { type: 'run_requested'; drives: string[]; at: number; confirm: boolean }
  | { type: 'resync_requested'; from: StartPoint }
  | { type: 'identity_set'; subject: string }
  | { type: 'action_taken'; action: string; outcome: JsonObject; items: SourceItem[] }
  | { type: 'replay_requested' | 'discard_requested'; states: OpenState[]; keys?: string[]; cause?: string }
  | { type: 'deleted' };

export function evolve(state: Automation | null, event: AutomationEvent): Automation | null {
  if (event.type === 'installed') {
    const { id, owner, document, wiring } = event;
    const drives = { [MAIN_DRIVE]: { paused: false } };
    return {
      id,
      name: document.name,
      generation: 0,
      owner,
      subject: owner,
      identityGeneration: 1,
      document,
      wiring,
      drives,
    };
  }
  if (!state || event.type === 'deleted') return null;
  switch (event.type) {
    case 'reconfigured':
      return { ...state, document: event.document, wiring: event.wiring };
    case 'drives_changed': {
      const kept = Object.entries(state.drives).filter(([name]) => !event.removed.includes(name));
      const added = event.added.map((name) => [name, state.drives[MAIN_DRIVE]!] as const);
      return { ...state, drives: Object.fromEntries([...kept, ...added]) };
    }
    case 'identity_set':
      return { ...state, subject: event.subject, identityGeneration: state.identityGeneration + 1 };
    case 'paused':
    case 'resumed': {
      const changed = event.drives.map((name) => [name, { paused: event.type === 'paused' }] as const);
      return { ...state, drives: { ...state.drives, ...Object.fromEntries(changed) } };
    }
    default:
      return state;
  }
}

/** Folds the events of one command. A command that has any takes a new generation. */
export function applyEvents(state: Automation | null, events: readonly AutomationEvent[]): Automation | null {
  const next = events.reduce(evolve, state);
  return next && events.length > 0 ? { ...next, generation: next.generation + 1 } : next;
}
