import { objectIn } from '#client/json-parts';
import { isJsonObject, type Json, type JsonObject, memberOf, setMember } from '#expression/json';
import { describeFinding, type Finding, within } from './finding.js';
import { compileUserSchema } from './user-schema.js';
import { messageOf } from './wording.js';

/** Gives the inputs with their defaults filled in, or says what is wrong with them. */
export type ReadInputs = (given: Json) => JsonObject | string;

export function compileInputs(schema: Json | undefined): ReadInputs {
  const check = schema === undefined ? () => [] : compileUserSchema(schema);
  const defaults = Object.entries(objectIn(memberOf(schema, 'properties')))
    .map(([name, property]) => [name, memberOf(property, 'default')] as const)
    .filter(([, value]) => value !== undefined);
  return (given) => {
    if (!isJsonObject(given)) return 'inputs: must be an object';
    const inputs = defaults.length === 0 ? given : { ...given };
    for (const [name, value] of defaults) if (!Object.hasOwn(inputs, name)) setMember(inputs, name, value!);
    const [finding] = within(['inputs'], check(inputs));
    return finding ? describeFinding(finding) : inputs;
  };
}

export function checkInputsSchema(schema: Json | undefined): Finding[] {
  try {
    compileInputs(schema);
    return [];
  } catch (error) {
    return [
      {
        path: ['inputs'],
        code: 'invalid_schema',
        message: `is not a valid JSON Schema: ${messageOf(error)}`,
      },
    ];
  }
}
