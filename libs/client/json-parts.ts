import { isJsonObject, type Json, type JsonObject } from '#expression/json';

/** For reading documents and schemas of any shape: a part of another type counts as empty. */
export function objectIn(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textIn(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}
