import type { Client } from '#client/client';
import { objectIn } from '#client/json-parts';
import { quote, suggest } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import { parseSource } from '../documents/parse.js';
import { readSources } from '../documents/sources.js';
import { Failure } from '../failure.js';
import { typedInputs } from '../inputs.js';
import { inert } from '../terminal/inert.js';
import { note } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { WARNING } from '../views/failure.js';

export interface InputOptions {
  input?: Map<string, string>;
  inputs?: string;
}

/** Those of the file, with each `--input` over them. */
export async function runInputs(
  client: Client,
  workflow: string,
  options: InputOptions,
): Promise<JsonObject> {
  const saved = options.inputs === undefined ? {} : await readInputs(options.inputs);
  const schema = objectIn((await during('Reading', () => client.get('workflows', workflow))).inputs);
  const inputs = { ...saved, ...typedInputs(options.input ?? new Map(), schema) };
  // An open schema lets a misspelt name pass, and the run would go ahead on a default.
  const declared = Object.keys(objectIn(schema.properties));
  if (declared.length > 0 && schema.additionalProperties === undefined) {
    for (const key of Object.keys(inputs).filter((each) => !declared.includes(each)))
      note(WARNING + inert(`${workflow} declares no input ${quote(key)}; ${suggest(key, declared)}`));
  }
  return inputs;
}

async function readInputs(path: string): Promise<JsonObject> {
  const [source, ...others] = await readSources([path]);
  // Inputs are data, and a run shows them to all who may read it, so no variable is filled in.
  const { documents = [], errors = [] } = source ? parseSource(source, { fill: (text) => text }) : {};
  const slips = errors.filter(({ code }) => code === 'invalid_yaml');
  if (slips.length > 0) throw new Failure('invalid_inputs', 'Cannot read the inputs.', { errors: slips });
  const [first] = documents;
  if (first && first.root === first.tree.contents && documents.length + errors.length + others.length === 1)
    return objectIn(first.value);
  throw new Failure(
    'invalid_inputs',
    `${source?.file ?? path} must hold one object, with a key for each input.`,
  );
}
