import type { CatalogKind } from '#client/answers';
import { quote, suggest } from '#documents/domain/wording';
import { approximate, type JsonObject } from '#expression/json';
import { modelSchema } from '#models/domain/model';
import { workflowSchema } from '#workflow/graph/domain/workflow';
import { Failure } from '../failure.js';
import { connect } from '../server.js';
import { inertLines } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { paragraphs } from '../terminal/table.js';
import { catalogView, kindView, modelTypeView, portView } from '../views/catalog.js';

export interface CatalogOptions {
  schema: boolean;
  json: boolean;
}

/** The server's catalog has the kinds of automation, which plugins add to. These two are always the same. */
const FIXED_KINDS: CatalogKind[] = [
  {
    name: 'model',
    description: 'Methods that steps and transforms call, and the records that they write.',
    schema: modelSchema,
  },
  {
    name: 'workflow',
    description: 'A graph of steps, each of which a guard can skip.',
    schema: workflowSchema,
  },
].map(({ schema, ...kind }) => ({ ...kind, input_schema: schema as JsonObject, controls: [], actions: [] }));

export async function catalog(name: string | undefined, { schema, json }: CatalogOptions): Promise<void> {
  const client = connect();
  if (schema) {
    const answer = await during('Reading', () => client.documentsSchema());
    return json ? printJson(answer) : print(inertLines(JSON.stringify(approximate(answer), null, 2)));
  }
  const served = await during('Reading', () => client.catalog());
  const all = { ...served, kinds: [...served.kinds, ...FIXED_KINDS] };
  if (name === undefined) return json ? printJson(all) : print(...catalogView(all));

  // A kind, a source and a sink may share a name.
  const kinds = all.kinds.filter((kind) => kind.name === name);
  const ports = all.ports.filter((port) => port.name === name);
  const types = all.model_types.filter((type) => type.name === name);
  if (kinds.length + ports.length + types.length === 0) {
    const known = [...all.kinds, ...all.ports, ...all.model_types].map((each) => each.name);
    throw new Failure(
      'not_found',
      `There is no kind, port or model type ${quote(name)}; ${suggest(name, known)}`,
    );
  }
  if (json) printJson({ kinds, ports, model_types: types });
  else print(...paragraphs([...kinds.map(kindView), ...ports.map(portView), ...types.map(modelTypeView)]));
}
