import { checkExpression } from '#documents/domain/check-expression';
import { describePath, type Finding } from '#documents/domain/finding';
import { compileTemplate, ExpressionError } from '#expression/compile';
import { type JsonObject, parseJson } from '#expression/json';
import { OPEN, splitTemplate } from '#expression/template';
import { type Outcome, refused } from '#plugin/outcome';
import { type Rehearsal, SINK_VARIABLES, type WriteItem } from '#plugin/sink';

const VARIABLES = SINK_VARIABLES.filter((name) => name !== 'ref');

/** Stands for every expression's value when the literal parts of a template are checked. */
const ANY_VALUE = 'x';

/** Whether a write needs each item's `source` to fill the template. */
export const seesSource = (template: string) => /\$\{\{.*\b(?:payload|item|element)\b/s.test(template);

/** `faultOf` says what is wrong with a text that the template could give, if anything is. */
export function checkItemTemplate(
  field: string,
  template: string,
  faultOf: (text: string) => string | undefined,
): Finding[] {
  const findings = checkExpression([field], () => compileTemplate(template, VARIABLES));
  if (findings.length > 0) return findings;
  const parts = splitTemplate(template).map((part) => (typeof part === 'string' ? part : ANY_VALUE));
  const message = faultOf(parts.join(''));
  return message === undefined ? [] : [{ path: [field], code: 'invalid_value', message }];
}

/** A text of a sink's config, filled in for an item. The values of its expressions pass through `encode`. */
export function compileItemTemplate(
  field: string,
  template: string,
  encode: (text: string) => string,
): (item: WriteItem) => string | Outcome {
  if (!template.includes(OPEN)) return () => template;
  const render = compileTemplate(template, VARIABLES, { encode });
  return ({ source, body }) => {
    try {
      return render({ ...(parseJson(source ?? '{}') as JsonObject), record: parseJson(body) }) as string;
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return refused(error.code, `${describePath(['sink', 'config', field])}: ${error.message}`);
    }
  };
}

/** The rehearsal of a sink that takes any fields, from what it makes of each item before it writes. */
export function rehearsalOf(prepared: (string | object | Outcome)[]): Rehearsal {
  const refusals = prepared.map((each) => (typeof each === 'object' && 'error' in each ? each.error : null));
  return { refusals, fields: null };
}
