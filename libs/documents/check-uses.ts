import { lacksGrant, nounOf, rankOf } from '#access/domain/level';
import { readableNames, standingOf } from '#access/rights';
import type { Queryable } from '#database/statement';
import type { Batch } from './document-type.js';
import type { Finding } from './domain/finding.js';
import type { Use } from './domain/use.js';
import { quote, suggest } from './domain/wording.js';
import { documentOf, findResource, type ResourceCollection } from './store/resources.js';

export const NO_BATCH: Batch = { find: () => undefined };

/** Whether each resource exists, as far as the principal can see, and is theirs to use in that way. */
export async function checkUses(on: Queryable, principal: string, uses: readonly Use[], batch = NO_BATCH) {
  const findings: Finding[] = [];
  const faults = new Map<string, ReturnType<typeof faultOf>>();
  for (const use of uses) {
    const id = [use.collection, use.name, use.level, use.type].join(' ');
    const fault = await faults.getOrInsertComputed(id, () => faultOf(on, principal, use, batch));
    if (fault) findings.push({ path: use.path, ...fault });
  }
  return findings;
}

/** A document as it will be after the apply. Undefined if there is none, or if it has faults of its own. */
export async function upcoming<Document>(
  on: Queryable,
  batch: Batch,
  collection: ResourceCollection,
  name: string,
) {
  const declared = batch.find(collection, name);
  if (declared) return declared.isValid ? (declared.document as Document) : undefined;
  const stored = await findResource(on, collection, name);
  return stored && documentOf<Document>(stored);
}

async function faultOf(on: Queryable, principal: string, use: Use, batch: Batch) {
  const { collection, name, type, level } = use;
  const [standing, declared] = [await standingOf(on, principal, use), batch.find(collection, name)];
  if (standing ? standing.rank === 0 : !declared) {
    const known = await readableNames(on, principal, collection, '', 1000);
    const advice = known.length > 0 ? `, or name another: ${suggest(name, known)}` : '';
    return {
      code: 'reference_missing',
      message: `there is no ${nounOf(collection)} ${quote(name)} that you can see; declare it, or ask its owner for a grant${advice}`,
    };
  }
  if (standing && standing.rank < rankOf(level))
    return { code: 'forbidden', message: lacksGrant(principal, level, use) };
  if (type === undefined) return undefined;
  const resource = declared ? undefined : await findResource(on, collection, name);
  if ((resource ? documentOf(resource) : declared?.document)?.type === type) return undefined;
  return {
    code: 'wrong_type',
    message: `must name a connection of type ${type}, and ${quote(name)} is not one`,
  };
}
