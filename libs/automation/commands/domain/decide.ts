import { Problem } from '#client/problem';
import { quote, suggest } from '#documents/domain/wording';
import { canonicalJson, type Json } from '#expression/json';
import { keyText } from '#plugin/key';
import type { AutomationDocument, Blueprint } from '../../kinds/domain/blueprint.js';
import { type Automation, type AutomationEvent, MAIN_DRIVE, type Wiring } from './automation.js';
import type { Command } from './command.js';

export function wiringOf({ source, sink, references }: Blueprint): Wiring {
  return {
    sourceIdentity: `${source.port.name} ${source.traits.identity}`,
    sinkIdentity: `${sink.port.name} ${sink.traits.identity}`,
    thread: source.traits.thread ?? null,
    isOnce: sink.port.delivery === 'at_most_once',
    references: references.map(({ collection, name }) => ({ collection, name })),
  };
}

/** The events that a command causes; none if it changes nothing. Throws a `Problem` to refuse it. */
export function decide(
  state: Automation | null,
  command: Command,
  wire: (document: AutomationDocument) => Wiring,
): AutomationEvent[] {
  if (!state) {
    if (command.command !== 'install')
      throw new Problem(404, 'not_found', `There is no automation named "${command.automation}".`);
    const { id, principal: owner, input: document } = command;
    const installed = { type: 'installed', id, owner, document, wiring: wire(document) } as const;
    return document.enabled === false ? [installed, { type: 'paused', drives: [MAIN_DRIVE] }] : [installed];
  }
  switch (command.command) {
    case 'install':
      if (isUnchanged(state, command.input)) return [];
      throw new Problem(
        409,
        'already_exists',
        `The automation "${state.name}" exists. Send reconfigure to change it.`,
      );
    case 'reconfigure':
      return isUnchanged(state, command.input) ? [] : reconfigure(state, command.input, wire(command.input));
    case 'pause':
      return [{ type: 'paused', drives: drivesOf(state, command.input.drive) }];
    case 'resume':
      return [{ type: 'resumed', drives: drivesOf(state, command.input.drive) }];
    case 'replay': {
      const { keys, states = keys ? ['retrying', 'dead', 'uncertain'] : ['retrying', 'dead'] } =
        command.input;
      return [{ type: 'replay_requested', states, keys: keys && keyTexts(keys) }];
    }
    case 'discard':
      return [{ type: 'discard_requested', keys: keyTexts(command.input.keys) }];
    case 'delete':
      return [{ type: 'deleted' }];
  }
}

/** A document that states `enabled` also differs when a pause or a resume has gone against it. */
export function isUnchanged({ document: stored, drives }: Automation, document: AutomationDocument): boolean {
  const isInForce =
    document.enabled === undefined ||
    Object.values(drives).every(({ paused }) => paused !== document.enabled);
  return isInForce && canonicalJson(stored) === canonicalJson(document);
}

/** Why a document cannot replace the stored one, if it cannot. */
export function objection(state: Automation, document: AutomationDocument, wiring: Wiring) {
  if (document.kind !== state.document.kind) {
    return {
      path: ['kind'],
      code: 'kind_changed',
      message: `"${state.name}" is a ${state.document.kind}; delete it first, or use another name`,
    };
  }
  const rereads =
    wiring.sourceIdentity !== state.wiring.sourceIdentity && wiring.thread === state.wiring.thread;
  if (rereads && wiring.isOnce && (document.source as { config?: { from?: Json } }).config?.from !== 'now') {
    const message =
      'this change reads the thread again, and the sink must not get an event twice; set "from: now", or use a new name';
    return { path: ['source', 'config'], code: 'would_resend', message };
  }
  return undefined;
}

function reconfigure(state: Automation, document: AutomationDocument, wiring: Wiring): AutomationEvent[] {
  const refusal = objection(state, document, wiring);
  if (refusal) throw new Problem(409, refusal.code, refusal.message);
  const events: AutomationEvent[] = [{ type: 'reconfigured', document, wiring }];
  if (wiring.sourceIdentity !== state.wiring.sourceIdentity) events.push({ type: 'source_replaced' });
  if (wiring.sinkIdentity !== state.wiring.sinkIdentity) events.push({ type: 'sink_replaced' });
  if (document.enabled !== undefined)
    events.push({ type: document.enabled ? 'resumed' : 'paused', drives: Object.keys(state.drives) });
  return events;
}

function drivesOf({ name, drives }: Automation, drive: string | undefined): string[] {
  const names = Object.keys(drives);
  if (drive === undefined || names.includes(drive)) return drive === undefined ? names : [drive];
  throw new Problem(
    404,
    'drive_not_found',
    `"${name}" has no drive ${quote(drive)}; ${suggest(drive, names)}`,
  );
}

function keyTexts(keys: Json[]): string[] {
  return [...new Set(keys.map((key) => keyText(key)!))];
}
