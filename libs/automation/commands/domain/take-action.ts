import { Problem } from '#client/problem';
import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { type JsonObject, stringifyJson } from '#expression/json';
import type { AutomationKind } from '#plugin/kind';
import type { SourceItem } from '#plugin/source';
import type { AutomationEvent } from './automation.js';
import { actionOf, type Command } from './command.js';

/** Runs a kind's action. Whatever goes wrong in the plugin refuses this command alone, and holds up no later one. */
export function takeAction(
  kind: AutomationKind,
  document: JsonObject,
  command: Command & { command: 'action' },
  now: number,
): AutomationEvent {
  const action = actionOf(kind, command);
  try {
    const { outcome = {}, items = [] } = action.run(command.input, document);
    if (exceedsBytes(stringifyJson([outcome, items]), LIMITS.messageBytes)) {
      throw new Error(`its result is larger than the limit of ${describeBytes(LIMITS.messageBytes)}`);
    }
    const occurredAt = new Date(now).toISOString();
    const sourceItems = items.map(({ payload, key = null, type = null }, index): SourceItem => {
      return {
        change: `${command.id}-${index}`,
        id: null,
        key: key === null ? null : String(key),
        op: 'upsert',
        type,
        occurredAt,
        payload,
      };
    });
    return { type: 'action_taken', action: command.action, outcome, items: sourceItems };
  } catch (error) {
    throw new Problem(
      422,
      'action_refused',
      `The action "${command.action}" was refused: ${excerpt(messageOf(error), 1000)}`,
    );
  }
}
