import { Problem } from '#client/problem';
import { MASK } from '#connections/domain/masking';
import { checkExpression } from '#documents/domain/check-expression';
import { describePath, type Finding } from '#documents/domain/finding';
import { closedObject } from '#documents/domain/schema';
import { compileExpression, ExpressionError, under } from '#expression/compile';
import { stringifyJson } from '#expression/json';
import { readOneValue } from './one-value.js';
import { type Headers, type SchemeName, SCHEMES } from './signatures.js';
import { MalformedInput } from './split-values.js';

export type WebhookConfig = { scheme: SchemeName; secret: string; type?: string; key?: string };

const VARIABLES = ['headers', 'body'];
const FORM_FIELD = 'payload';

export const webhookSchema = closedObject(
  {
    scheme: { enum: Object.keys(SCHEMES) },
    secret: { type: 'string', minLength: 1, description: 'As the sender shows it.' },
    type: { type: 'string', description: "The event's type: an expression over headers and body." },
    key: { type: 'string', description: "The event's key: an expression over headers and body." },
  },
  ['scheme', 'secret'],
);

export function checkWebhook({ scheme, secret, type, key }: WebhookConfig): Finding[] {
  const findings = Object.entries({ type, key }).flatMap(([name, source]) =>
    source === undefined ? [] : checkExpression([name], () => compileExpression(source, VARIABLES)),
  );
  const refuse = (code: string, message: string) => [...findings, { path: ['secret'], code, message }];
  if (secret === MASK) return refuse('masked_secret', `holds the mask ${MASK} in place of its secret`);
  if (secret !== secret.trim())
    return refuse('invalid_value', 'starts or ends with white space; remove that');
  return SCHEMES[scheme].key(secret)
    ? findings
    : refuse('invalid_value', 'must be base64, optionally after "whsec_"');
}

/**
 * Turns a verified delivery into the text of an event, whose data is the body as it was written. Gives null for
 * GitHub's ping, unless the thread takes that type. Throws a `Problem`.
 */
export function deliveryReader(
  config: WebhookConfig,
  takesPing: boolean,
): (headers: Headers, bytes: Buffer) => string | null {
  const scheme = SCHEMES[config.scheme];
  const isGithub = config.scheme === 'github';
  const [typeOf, keyOf] = (['type', 'key'] as const).map((name) => {
    const source = config[name];
    return source === undefined ? undefined : under(['webhook', name], compileExpression(source, VARIABLES));
  });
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
      return `${stringifyJson(envelope).slice(0, -1)},"data":${text}}`;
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
