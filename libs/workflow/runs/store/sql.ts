/** `is true` makes it a lookup in a hash table. As a join it may compare all pairs, since Postgres cannot tell a batch's size. */
export const isAmong = (id: string, rows: string) => `(${id} in (select id from ${rows})) is true`;
