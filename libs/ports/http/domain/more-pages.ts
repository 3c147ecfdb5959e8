import { isJsonObject, type Json } from '#expression/json';

const ENVELOPE = /^(?:_?meta(?:data)?|_?links|pages|paging|pagination|page_?info|response_metadata)$/i;
const FLAG = /^has_?(?:more|next(?:_?page)?)$/i;
const POINTER = /^(?:@odata\.)?next(?:_?(?:page|records))?(?:_?(?:cursor|token|url|uri|link))?$/i;

/** The field by which a body says, in one of the usual ways, that another page follows. */
export function signOfMore(body: Json, path = 'body'): string | undefined {
  if (!isJsonObject(body)) return undefined;
  for (const [name, value] of Object.entries(body)) {
    if (FLAG.test(name) ? value === true : POINTER.test(name) && value) return `${path}.${name}`;
    const sign = ENVELOPE.test(name) && signOfMore(value, `${path}.${name}`);
    if (sign) return sign;
  }
  return undefined;
}
