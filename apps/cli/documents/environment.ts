import { isJsonObject, type Json, type JsonObject } from '#expression/json';

const REFERENCE = /\$\{env:([^}]*)(\}?)/g;
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/** Hiding a shorter value would garble messages, and protect nothing. */
const SHORTEST_SECRET = 4;

/** Fills `${env:NAME}`, and remembers the values so that no message repeats them. */
export class Environment {
  readonly #variables: NodeJS.ProcessEnv;
  readonly #references = new Map<string, string>();

  constructor(variables: NodeJS.ProcessEnv) {
    this.#variables = variables;
  }

  /** A value is inserted as it is: it is never read as YAML, nor searched for further references. */
  fill(text: string, refuse: (code: string, message: string) => void): string {
    return text.replace(REFERENCE, (reference, name: string, closed: string) => {
      if (!closed || !VARIABLE_NAME.test(name)) {
        refuse(
          'invalid_reference',
          'Write a variable as ${env:NAME}, with only letters, digits and _ in its name.',
        );
        return reference;
      }
      const value = this.#variables[name];
      if (typeof value !== 'string') {
        refuse('unset_variable', `The environment variable ${name} is not set.`);
        return reference;
      }
      if (value.length >= SHORTEST_SECRET) {
        this.#references.set(value, reference).set(JSON.stringify(value).slice(1, -1), reference);
      }
      return value;
    });
  }

  /** Puts each reference back in place of its value. */
  conceal(message: string): string {
    if (this.#references.size === 0) return message;
    const values = [...this.#references.keys()].sort((a, b) => b.length - a.length);
    const pattern = new RegExp(values.map((value) => RegExp.escape(value)).join('|'), 'g');
    return message.replace(pattern, (value) => this.#references.get(value) ?? '');
  }

  /** The same for every string within an object. */
  concealIn(object: JsonObject): JsonObject {
    const within = (value: Json): Json => {
      if (typeof value === 'string') return this.conceal(value);
      if (Array.isArray(value)) return value.map(within);
      return isJsonObject(value) ? this.concealIn(value) : value;
    };
    return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, within(value)]));
  }
}
