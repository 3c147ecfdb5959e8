import pLimit from 'p-limit';
import { lacksGrant, notFound, nounOf, rankOf } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { readableNames, requireLevel, standingOf } from '#access/rights';
import type { ApplyAnswer, DocumentFinding, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import type { Queryable } from '#database/statement';
import { isJsonObject, type Json, stringifyJson } from '#expression/json';
import type { Batch, DocumentType } from './document-type.js';
import type { Finding } from './domain/finding.js';
import { describeBytes, exceedsBytes, LIMITS } from './domain/limits.js';
import { located, refusal } from './domain/refusal.js';
import { quote, suggest } from './domain/wording.js';

interface Candidate {
  document: StoredDocument;
  type: DocumentType | undefined;
  findings: Finding[];
  isValid: boolean;
}

/** Fewer than the database pool holds, so that a large apply leaves room for other requests. */
const AT_ONCE = 6;

/** The one way in for documents: check all, then diff, then write. Each step is with the caller's rights. */
export class Documents {
  /** Types are written in this order, so each may name those before it. */
  constructor(
    private readonly database: Queryable,
    private readonly types: readonly DocumentType[],
  ) {}

  collection(name: string): DocumentType {
    const type = this.types.find(({ collection }) => collection === name);
    if (type) return type;
    const known = this.types.map(({ collection }) => collection);
    throw new Problem(404, 'not_found', `There is no collection ${quote(name)}; ${suggest(name, known)}`);
  }

  async get(principal: Principal, collection: string, name: string): Promise<StoredDocument> {
    const type = this.collection(collection);
    await requireLevel(this.database, principal.name, 'read', { collection: type.collection, name });
    const [document] = await type.read([name]);
    if (!document) throw notFound(collection, name);
    return document;
  }

  async list(
    principal: Principal,
    collection: string,
    after: string,
    limit: number,
  ): Promise<StoredDocument[]> {
    const type = this.collection(collection);
    return type.read(await readableNames(this.database, principal.name, collection, after, limit));
  }

  async apply(documents: Json[], principal: Principal, dryRun: boolean): Promise<ApplyAnswer> {
    const checked = await this.check(documents, principal);
    const items: ApplyAnswer['items'] = [];
    for (const type of this.types) {
      await pLimit(AT_ONCE).map(checked, async ({ document, type: own }, index) => {
        if (own !== type) return;
        const difference = await type.diff(document);
        const done = dryRun
          ? difference
          : { result: await type.write(document, difference.result, principal) };
        items[index] = { kind: document.kind, name: document.name, ...done };
      });
    }
    return { items, warnings: findingsOf(checked, 'warnings') };
  }

  /** Throws one problem with everything that is wrong. */
  async check(documents: Json[], principal: Principal): Promise<Candidate[]> {
    const { checked, batch } = this.#validateAll(documents);
    await pLimit(AT_ONCE).map(checked, async (candidate) => {
      const denial = candidate.isValid && (await this.#denial(candidate, principal));
      if (denial) Object.assign(candidate, { findings: [denial], isValid: false });
    });
    await pLimit(AT_ONCE).map(checked, async ({ document, type, findings, isValid }) => {
      if (isValid) findings.push(...((await type?.check?.(document, batch, principal)) ?? []));
    });
    const errors = findingsOf(checked, 'errors');
    if (errors.length > 0) throw refusal(errors, documents);
    return checked;
  }

  /** For documents that will not be written: their own faults, and a batch of those that the caller could declare. */
  inspect(documents: Json[], { operator }: Principal): { batch: Batch; findings: DocumentFinding[] } {
    const { checked, batch } = this.#validateAll(documents);
    const find: Batch['find'] = (collection, name) =>
      operator || !this.collection(collection).isForOperators ? batch.find(collection, name) : undefined;
    return { batch: { find }, findings: findingsOf(checked, 'errors') };
  }

  async #denial({ type, document: { name } }: Candidate, principal: Principal): Promise<Finding | undefined> {
    if (principal.operator) return undefined;
    const target = { collection: type!.collection, name };
    const noun = nounOf(target.collection);
    if (type!.isForOperators)
      return { path: ['kind'], code: 'forbidden', message: `only an operator may declare a ${noun}` };
    const standing = await standingOf(this.database, principal.name, target);
    if (!standing || standing.rank >= rankOf('write')) return undefined;
    return standing.rank > 0
      ? { path: ['name'], code: 'forbidden', message: lacksGrant(principal.name, 'write', target) }
      : {
          path: ['name'],
          code: 'not_found',
          message: `is the name of no ${noun} that you can see, and is not free; choose another`,
        };
  }

  #validateAll(documents: Json[]): { checked: Candidate[]; batch: Batch } {
    if (documents.length > LIMITS.documentsPerApply) {
      throw new Problem(
        413,
        'too_many_documents',
        `One request takes at most ${LIMITS.documentsPerApply} documents. Send them in parts.`,
      );
    }
    const named = new Map<string, Candidate>();
    const checked = documents.map((document) => this.#validate(document, named));
    return { checked, batch: { find: (collection, name) => named.get(`${collection}/${name}`) } };
  }

  #validate(value: Json, named: Map<string, Candidate>): Candidate {
    const document = value as StoredDocument;
    const refuse = (path: string[], code: string, message: string): Candidate => {
      return { document, type: undefined, findings: [{ path, code, message }], isValid: false };
    };
    if (!isJsonObject(value))
      return refuse([], 'invalid_value', 'a document is an object with a kind and a name');
    const kinds = this.types.flatMap((each) => each.kinds);
    if (typeof value.kind !== 'string')
      return refuse([], 'missing_key', `"kind" is required: ${kinds.join(', ')}`);
    const type = this.types.find((each) => each.kinds.includes(document.kind));
    if (!type)
      return refuse(
        ['kind'],
        'unknown_kind',
        `unknown kind ${quote(value.kind)}; ${suggest(value.kind, kinds)}`,
      );
    if (exceedsBytes(stringifyJson(value), LIMITS.documentBytes)) {
      return refuse(
        [],
        'document_too_large',
        `is larger than the limit of ${describeBytes(LIMITS.documentBytes)}`,
      );
    }
    const findings = type.validate(value);
    const candidate = { document, type, findings, isValid: findings.every(({ warning }) => warning) };
    if (typeof value.name !== 'string') return candidate;
    const id = `${type.collection}/${value.name}`;
    if (named.has(id))
      return refuse(['name'], 'duplicate_name', `${quote(value.name)} is declared twice in this apply`);
    named.set(id, candidate);
    return candidate;
  }
}

function findingsOf(checked: Candidate[], wanted: 'errors' | 'warnings'): DocumentFinding[] {
  const isWanted = ({ warning }: Finding) => (warning ? 'warnings' : 'errors') === wanted;
  return checked.flatMap(({ findings }, index) => located(findings.filter(isWanted), index));
}
