import { isJsonObject, type Json } from '#expression/json';

interface Field {
  path: string[];
  /** In how many samples it occurs. */
  count: number;
}

const DEEPEST = 4;
const MOST_FIELDS = 5000;
const IDENTIFIER =
  /^(?!(?:in|true|false|null|as|if|else|for|let|var|const|function|import|loop|package|namespace|return|void|while|break|continue)$)[A-Za-z_]\w*$/;

const plain = (name: string) => name.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, '');

/**
 * A map to start from. Each destination field gets the payload's field whose path spells its name, whatever
 * the case and separators (`customer.id` for `customer_id`), or failing that ends in it. Where two fit equally
 * well it is left out, since a wrong guess would pass unnoticed.
 */
export function suggestMap(
  samples: readonly Json[],
  destination: readonly string[] | null,
): Record<string, string> {
  const fields = fieldsOf(samples);
  const all = [...fields.values()];
  const expression = ({ path }: Field) => {
    const isOptional = (depth: number) =>
      fields.get(JSON.stringify(path.slice(0, depth + 1)))!.count < samples.length;
    const step = (key: string, mark: string) =>
      IDENTIFIER.test(key) ? `.${mark}${key}` : `[${mark}${JSON.stringify(key)}]`;
    return `payload${path.map((key, depth) => step(key, isOptional(depth) ? '?' : '')).join('')}`;
  };
  if (!destination)
    return Object.fromEntries(
      all.filter(({ path }) => path.length === 1).map((field) => [field.path[0]!, expression(field)]),
    );
  const byEnding = new Map<string, { field: Field; distance: number }[]>();
  for (const field of all) {
    field.path.forEach((_, distance) => {
      const ending = plain(field.path.slice(distance).join(''));
      byEnding.set(
        ending,
        [...(byEnding.get(ending) ?? []).slice(0, 50), { field, distance }].sort(
          (a, b) => a.distance - b.distance,
        ),
      );
    });
  }
  return Object.fromEntries(
    destination.flatMap((name) => {
      const candidates = byEnding.get(plain(name)) ?? [];
      const [best, next] = candidates;
      const exact = candidates.find(({ field }) => field.path.length === 1 && field.path[0] === name);
      const chosen = exact ?? (best && best.distance !== next?.distance ? best : undefined);
      return chosen ? [[name, expression(chosen.field)]] : [];
    }),
  );
}

function fieldsOf(samples: readonly Json[]): Map<string, Field> {
  const fields = new Map<string, Field>();
  const visit = (value: Json, parent: string[]) => {
    if (!isJsonObject(value) || parent.length === DEEPEST) return;
    for (const [key, child] of Object.entries(value)) {
      const path = [...parent, key];
      const id = JSON.stringify(path);
      if (!fields.has(id) && fields.size === MOST_FIELDS) continue;
      fields.set(id, { path, count: (fields.get(id)?.count ?? 0) + 1 });
      visit(child, path);
    }
  };
  for (const sample of samples) visit(sample, []);
  return fields;
}
