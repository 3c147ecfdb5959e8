const LINK = /<([^<>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*")*)/g;
const PARAMETER = /;\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;\s]*))/g;

/** The target of the first `next` link in a `Link` header (RFC 8288), or null. */
export function nextLink(header = ''): string | null {
  for (const [, target, parameters] of header.matchAll(LINK)) {
    const rel = [...parameters!.matchAll(PARAMETER)].find(([, name]) => name!.toLowerCase() === 'rel');
    const relations = (rel?.[2] ?? rel?.[3] ?? '').toLowerCase().split(/[\s']+/);
    if (relations.includes('next')) return target!.trim();
  }
  return null;
}
