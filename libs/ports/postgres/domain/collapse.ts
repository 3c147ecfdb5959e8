interface Step {
  /** The row's key. */
  target: string;
  shape: { isDelete: boolean };
  json: string;
}

/**
 * Statements that leave the table as the changes would in order. Deletes and upserts never pass each other,
 * because a delete may cascade, and two spellings of a key may be one row. Between those turns, each shape
 * takes one statement, and a row's last change stands for its earlier ones of the same shape. When appending,
 * its first does.
 */
export function collapse<Change extends Step>(
  changes: readonly Change[],
  mode: 'upsert' | 'append',
): [Change['shape'], string[]][] {
  const statements: [Change['shape'], string[]][] = [];
  let run = new Map<string, Change>();
  let isDelete = false;
  const flush = () => {
    const byShape = new Map<Change['shape'], string[]>();
    for (const { shape, json } of run.values())
      if (!byShape.get(shape)?.push(json)) byShape.set(shape, [json]);
    statements.push(...byShape);
    run = new Map();
  };
  for (const change of changes) {
    const { target, shape } = change;
    if (shape.isDelete !== isDelete || (run.get(target)?.shape ?? shape) !== shape) flush();
    isDelete = shape.isDelete;
    if (mode === 'upsert' || !run.has(target)) run.set(target, change);
  }
  flush();
  return statements;
}

/**
 * For a table in which a change touches only its own row: all deletes, then the upserts that no delete follows. The
 * order stays as it is unless every key matches `plain`.
 */
export function deletesFirst<Change extends Step>(
  changes: readonly Change[],
  plain: RegExp,
): readonly Change[] {
  const lastDelete = new Map<string, number>();
  changes.forEach(({ shape, target }, at) => shape.isDelete && lastDelete.set(target, at));
  if (lastDelete.size === 0 || !changes.every(({ target }) => plain.test(target))) return changes;
  const deletes = Array.from(lastDelete.values(), (at) => changes[at]!);
  return deletes.concat(changes.filter(({ target }, at) => at > (lastDelete.get(target) ?? -1)));
}
