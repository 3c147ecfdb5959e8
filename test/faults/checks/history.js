// The checks are pure functions of what clients and destinations saw, and use nothing of the product.

export const violation = (kind, detail) => ({ kind, detail });

export function groupBy(list, keyOf) {
  const groups = new Map();
  for (const each of list) if (!groups.get(keyOf(each))?.push(each)) groups.set(keyOf(each), [each]);
  return groups;
}

export const distinct = (list, field) => [...new Set(list.map((each) => each[field]))];
