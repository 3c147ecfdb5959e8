import { collectionOf } from '#client/kinds';
import { assertSchema } from '#plugin/catalog';
import type { AutomationKind } from '#plugin/kind';
import { isControl } from '../../commands/domain/command.js';
import { automationProperties } from './blueprint.js';
import { automationSchema } from './check-automation.js';

const COMMON_KEYS = ['kind', 'name', 'description', ...Object.keys(automationProperties)];

/** Throws if a plugin's kind clashes with what the engine itself declares, or has a schema that cannot be used. */
export function assertKind(kind: AutomationKind): void {
  const what = `The kind "${kind.name}"`;
  if (collectionOf(kind.name) !== 'automations')
    throw new Error(`${what} has the name of another kind of document.`);
  if (typeof kind.inputs?.properties !== 'object') throw new Error(`${what} must declare inputs.properties.`);
  const common = Object.keys(kind.inputs.properties).find((key) => COMMON_KEYS.includes(key));
  if (common) throw new Error(`${what} declares "${common}", which every automation has already.`);
  assertSchema(what, automationSchema(kind));
  for (const [name, action] of Object.entries(kind.actions ?? {})) {
    if (isControl(name) || !/^[\w-]{1,100}$/.test(name))
      throw new Error(`${what} cannot have an action named "${name}".`);
    if (typeof action.run !== 'function')
      throw new Error(`${what} must give its action "${name}" a run function.`);
    assertSchema(`The action "${name}"`, action.input);
  }
}
