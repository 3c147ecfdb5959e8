import { Problem } from '#client/problem';
import { describePath } from '#documents/domain/finding';
import { compileExpression, ExpressionError, under } from '#expression/compile';
import { stringifyJson } from '#expression/json';
import type { CheckedEvent } from './event.js';
import { readOneValue } from './one-value.js';
import { type Headers, SCHEMES } from './signatures.js';
import { MalformedInput, type RawValue } from './split-values.js';
import { WEBHOOK_VARIABLES, type WebhookConfig } from './webhook.js';

const FORM_FIELD = 'payload';

/**
 * Turns a verified delivery into an event, whose data is the body as it was written. Gives null for
 * GitHub's ping, unless the thread takes that type. Throws a `Problem`.
 */
export function deliveryReader(
  config: WebhookConfig,
  takesPing: boolean,
  check: (raw: RawValue) => CheckedEvent,
): (headers: Headers, bytes: Buffer) => CheckedEvent | null {
  const scheme = SCHEMES[config.scheme];
  const isGithub = config.scheme === 'github';
  const [typeOf, keyOf] = (['type', 'key'] as const).map((name) => {
    const source = config[name];
    return source === undefined
      ? undefined
      : under(['webhook', name], compileExpression(source, WEBHOOK_VARIABLES));
  });
  const checked = (raw: RawValue) => {
    try {
      return check(raw);
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      throw new Problem(
        error.code === 'row_too_large' ? 413 : 422,
        error.code,
        `Nothing was appended: ${error.message}`,
      );
    }
  };
  return (headers, bytes) => {
    const isPing = isGithub && headers['x-github-event'] === 'ping';
    if (isPing && !takesPing) return null;
    try {
      const { text, value: body } = readOneValue(isGithub ? outOfForm(bytes) : bytes);
      const scope = { headers, body };
      const given = scheme.type(headers, body);
      // A ping has none of the fields that the expressions were written for.
      const envelope = {
        type: typeOf && !isPing ? typeOf(scope) : typeof given === 'string' ? given : null,
        key: keyOf && !isPing ? keyOf(scope) : null,
        id: scheme.id(headers, body),
      };
      return checked({ text: `${stringifyJson(envelope).slice(0, -1)},"data":${text}}`, line: 1 });
    } catch (error) {
      if (error instanceof ExpressionError)
        throw new Problem(422, error.code, `${describePath(error.path)}: ${error.message}`);
      if (!(error instanceof MalformedInput)) throw error;
      throw new Problem(
        400,
        'invalid_json',
        `The body is not usable JSON (line ${error.line}): ${error.message}`,
      );
    }
  };
}

/** GitHub's default content type is a form with the JSON in one field. No JSON text starts as that does. */
function outOfForm(bytes: Buffer): Buffer {
  if (bytes.toString('latin1', 0, FORM_FIELD.length + 1) !== `${FORM_FIELD}=`) return bytes;
  return Buffer.from(new URLSearchParams(bytes.toString()).get(FORM_FIELD)!);
}
