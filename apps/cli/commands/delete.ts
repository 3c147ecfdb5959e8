import { control, outcomeCount } from '../control.js';
import { interruption } from '../interruption.js';
import { collectionToChange } from '../named-kind.js';
import { connect } from '../server.js';
import { count } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';

export interface DeleteOptions {
  requestId?: string;
  json: boolean;
}

export async function deleteDocument(
  kind: string,
  name: string,
  { requestId, json }: DeleteOptions,
): Promise<void> {
  const client = connect();
  const collection = await collectionToChange(client, kind, name);
  if (collection !== 'automations') {
    const answer = await during('Deleting', () => client.delete(collection, name));
    return json ? printJson(answer) : print(inert(`Deleted ${answer.kind} ${answer.name}.`));
  }
  const answer = await control((id) => client.deleteAutomation(name, id), requestId, interruption());
  if (json) return printJson(answer);
  const [unresolved, dead] = [outcomeCount(answer, 'unresolved'), outcomeCount(answer, 'dead')];
  const dropped = ` Its ledger still held ${count(unresolved)} unresolved and ${count(dead)} dead.`;
  print(`Deleted automation ${inert(name)}.${unresolved + dead > 0 ? dropped : ''}`);
}
