import { objectIn, textIn } from '#client/json-parts';
import { collectionOf } from '#client/kinds';
import { quote, suggest } from '#documents/domain/wording';
import { Failure } from '../failure.js';
import type { Environment } from './environment.js';
import type { LoadedDocuments } from './load.js';
import type { ParsedDocument } from './parse.js';

export interface Choice {
  automation: ParsedDocument;
  /** The other documents that came with it. */
  resources: ParsedDocument[];
  environment: Environment;
}

/** The automation that `name` picks, or else the only one. */
export function chooseAutomation(
  { documents, environment }: LoadedDocuments,
  name: string | undefined,
): Choice {
  const isAutomation = ({ value }: ParsedDocument) =>
    collectionOf(textIn(objectIn(value).kind)) === 'automations';
  const nameOf = ({ value }: ParsedDocument) => textIn(objectIn(value).name);
  const automations = documents.filter(isAutomation);
  const matches = automations.filter((each) => name === undefined || nameOf(each) === name);
  const [automation] = matches;
  if (!automation) {
    const which = name === undefined ? '.' : ` ${quote(name)}; ${suggest(name, automations.map(nameOf))}`;
    throw new Failure('no_automation', `The files hold no automation${which}`);
  }
  if (matches.length > 1) {
    const list = matches.map((each) => `${quote(nameOf(each))} in ${each.source.file}`).join(', ');
    throw new Failure('ambiguous_automation', `The files hold several automations: ${list}.`, {
      hint: new Set(matches.map(nameOf)).size > 1 ? 'Add the name of one.' : 'Pass only one of those files.',
    });
  }
  return { automation, resources: documents.filter((each) => !isAutomation(each)), environment };
}
