/** Three numbers of which the first is no four-digit year. An ISO date or time has none. */
const LOCAL_DATE = /[\s"[({,](\d\d?)[./ -](\d\d?)[./ -](\d{4}|\d\d?)(?![\d:])/g;

/** The first date in a JSON text whose meaning depends on the order of day, month and year. */
export function ambiguousDate(json: string): string | undefined {
  if (json.search(LOCAL_DATE) < 0) return undefined;
  for (const [found, ...parts] of json.matchAll(LOCAL_DATE)) {
    const [first, second] = parts.map(Number) as [number, number];
    if (parts[2]!.length < 4 || (first !== second && first <= 12 && second <= 12)) return found.slice(1);
  }
  return undefined;
}
