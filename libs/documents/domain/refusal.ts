import type { DocumentFinding } from '#client/answers';
import { objectIn } from '#client/json-parts';
import { Problem } from '#client/problem';
import type { Json } from '#expression/json';
import { describeFinding, type Finding } from './finding.js';
import { excerpt, quote } from './wording.js';

const MOST_FINDINGS = 100;
/** A finding about access decides the answer, since correcting the documents would not help. */
const ACCESS_STATUS: Record<string, number> = { forbidden: 403, authority_required: 403, not_found: 404 };

/** Findings as an answer gives them: with the place of their document in the request. */
export function located(findings: readonly Finding[], document = 0): DocumentFinding[] {
  return findings.map(({ path, code, message }) => ({ document, path, code, message }));
}

/** One problem for all that is wrong with some documents. */
export function refusal(findings: DocumentFinding[], documents: Json[]): Problem {
  const denial = findings.find(({ code }) => code in ACCESS_STATUS);
  const first = denial ?? findings[0]!;
  const { kind, name } = objectIn(documents[first.document]);
  const isNamed = typeof kind === 'string' && typeof name === 'string';
  const place = isNamed ? `${excerpt(kind)} ${quote(name)}` : `document ${first.document + 1}`;
  const others = findings.length > 1 ? ` (and ${findings.length - 1} more)` : '';
  const detail = `Nothing was applied. In ${place}, ${describeFinding(first)}${others}`;
  const errors = findings.slice(0, MOST_FINDINGS);
  return new Problem(denial ? ACCESS_STATUS[denial.code]! : 422, denial?.code ?? 'invalid_document', detail, {
    errors,
  });
}
