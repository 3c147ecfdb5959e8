import type { Schema } from '#documents/domain/schema';

export const COMPONENTS = '#/components/schemas/';

export const ref = (name: string): Schema => ({ $ref: COMPONENTS + name });

/** The `List` of the client's answers, with its items' type filled in. */
export const listOf = (name: string): Schema => ({
  allOf: [ref('List'), { type: 'object', properties: { items: { type: 'array', items: ref(name) } } }],
});
