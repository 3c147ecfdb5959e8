import { quote, suggest } from '#documents/domain/wording';
import { approximate } from '#expression/json';
import { Failure } from '../failure.js';
import { connect } from '../server.js';
import { inertLines } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { paragraphs } from '../terminal/table.js';
import { catalogView, kindView, portView } from '../views/catalog.js';

export interface CatalogOptions {
  schema: boolean;
  json: boolean;
}

export async function catalog(name: string | undefined, { schema, json }: CatalogOptions): Promise<void> {
  const client = connect();
  if (schema) {
    const answer = await during('Reading', () => client.documentsSchema());
    return json ? printJson(answer) : print(inertLines(JSON.stringify(approximate(answer), null, 2)));
  }
  const all = await during('Reading', () => client.catalog());
  if (name === undefined) return json ? printJson(all) : print(...catalogView(all));

  // A source and a sink may share a name.
  const kinds = all.kinds.filter((kind) => kind.name === name);
  const ports = all.ports.filter((port) => port.name === name);
  if (kinds.length + ports.length === 0) {
    const known = [...all.kinds, ...all.ports].map((each) => each.name);
    throw new Failure(
      'not_found',
      `There is no automation kind or port ${quote(name)}; ${suggest(name, known)}`,
    );
  }
  if (json) printJson({ kinds, ports });
  else print(...paragraphs([...kinds.map(kindView), ...ports.map(portView)]));
}
