import pLimit from 'p-limit';
import type { Principal } from '#access/entities';
import type { ApplyAnswer, DocumentFinding, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import { isJsonObject, type Json, stringifyJson } from '#expression/json';
import type { Batch, DocumentType } from './document-type.js';
import { describeFinding, type Finding } from './domain/finding.js';
import { describeBytes, exceedsBytes, LIMITS } from './domain/limits.js';
import { excerpt, quote, suggest } from './domain/wording.js';

interface Candidate {
  document: StoredDocument;
  type: DocumentType | undefined;
  findings: Finding[];
  isValid: boolean;
}

/** Fewer than the database pool holds, so that a large apply leaves room for other requests. */
const AT_ONCE = 6;
const MOST_FINDINGS = 100;

/** The one way in for documents: check all, then diff, then write. */
export class Documents {
  /** Types are written in this order, so each may name those before it. */
  constructor(private readonly types: readonly DocumentType[]) {}

  collection(name: string): DocumentType {
    const type = this.types.find(({ collection }) => collection === name);
    if (type) return type;
    const known = this.types.map(({ collection }) => collection);
    throw new Problem(404, 'not_found', `There is no collection ${quote(name)}; ${suggest(name, known)}`);
  }

  async apply(documents: Json[], principal: Principal, dryRun: boolean): Promise<ApplyAnswer> {
    const { checked, warnings } = await this.check(documents);
    const items: ApplyAnswer['items'] = [];
    for (const type of this.types) {
      await pLimit(AT_ONCE).map(checked, async ({ document, type: own }, index) => {
        if (own !== type) return;
        const expected = await type.diff(document);
        const result = dryRun ? expected : await type.write(document, expected, principal);
        items[index] = { kind: document.kind, name: document.name, result };
      });
    }
    return { items, warnings };
  }

  /** Throws one problem with everything that is wrong. */
  async check(documents: Json[]): Promise<{ checked: Candidate[]; warnings: DocumentFinding[] }> {
    const named = new Map<string, Candidate>();
    const checked = documents.map((document) => this.#validate(document, named));
    const batch: Batch = { find: (collection, name) => named.get(`${collection}/${name}`) };
    await pLimit(AT_ONCE).map(checked, async ({ document, type, findings, isValid }) => {
      if (isValid) findings.push(...((await type?.check?.(document, batch)) ?? []));
    });
    const located = (warning: true | undefined): DocumentFinding[] =>
      checked.flatMap(({ findings }, document) =>
        findings
          .filter((each) => each.warning === warning)
          .map(({ path, code, message }) => ({ document, path, code, message })),
      );
    const errors = located(undefined);
    if (errors.length > 0) throw refusal(errors, documents);
    return { checked, warnings: located(true) };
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

function refusal(errors: DocumentFinding[], documents: Json[]): Problem {
  const first = errors[0]!;
  const document = documents[first.document];
  const isNamed =
    isJsonObject(document) && typeof document.kind === 'string' && typeof document.name === 'string';
  const { kind, name } = isNamed ? (document as StoredDocument) : { kind: '', name: '' };
  const place = isNamed ? `${excerpt(kind)} ${quote(name)}` : `document ${first.document + 1}`;
  const others = errors.length > 1 ? ` (and ${errors.length - 1} more)` : '';
  const detail = `Nothing was applied. In ${place}, ${describeFinding(first)}${others}`;
  return new Problem(422, 'invalid_document', detail, { errors: errors.slice(0, MOST_FINDINGS) });
}
