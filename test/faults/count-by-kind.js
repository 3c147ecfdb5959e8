/** How many faults, or violations, there are of each kind. */
export function countByKind(list) {
  const counts = {};
  for (const { kind } of list) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}
