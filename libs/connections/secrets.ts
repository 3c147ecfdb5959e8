import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const VERSION = 'v1';

interface SecretKeys {
  PAWL_SECRET_KEY: string;
  PAWL_NEXT_SECRET_KEY?: string | undefined;
  PAWL_PREVIOUS_SECRET_KEY?: string | undefined;
}

interface Key {
  /** What each value that is sealed under the key starts with. It tells nothing about the key. */
  mark: string;
  bytes: Buffer;
}

/**
 * Seals secrets under PAWL_SECRET_KEY, and opens those of the next and the previous key too. A sealed value opens
 * only under the label that it was sealed with.
 */
export class Vault {
  readonly #current: Key;
  readonly #keys: Key[];
  /** The mark of the values that are to be sealed anew, if there is a previous key. */
  readonly outdatedMark: string | undefined;

  constructor(keys: SecretKeys) {
    const [next, previous] = [keys.PAWL_NEXT_SECRET_KEY, keys.PAWL_PREVIOUS_SECRET_KEY].map((key) =>
      key && key !== keys.PAWL_SECRET_KEY ? derive(key) : undefined,
    );
    this.#current = derive(keys.PAWL_SECRET_KEY);
    this.#keys = [this.#current, next, previous].filter((key) => key !== undefined);
    this.outdatedMark = previous?.mark;
  }

  /** The marks of the values that it can open. */
  get marks(): string[] {
    return this.#keys.map(({ mark }) => mark);
  }

  seal(label: string, text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#current.bytes, nonce).setAAD(Buffer.from(label));
    const data = Buffer.concat([cipher.update(text), cipher.final()]);
    const parts = [nonce, cipher.getAuthTag(), data].map((part) => part.toString('base64url'));
    return this.#current.mark + parts.join('.');
  }

  /** Null if the key or the label is another, or the value was altered. */
  open(label: string, sealed: string): string | null {
    const key = this.#keys.find(({ mark }) => sealed.startsWith(mark));
    if (!key) return null;
    const [nonce, tag, data] = sealed
      .slice(key.mark.length)
      .split('.')
      .map((part) => Buffer.from(part, 'base64url'));
    try {
      const decipher = createDecipheriv(CIPHER, key.bytes, nonce!, { authTagLength: 16 });
      decipher.setAAD(Buffer.from(label)).setAuthTag(tag!);
      return Buffer.concat([decipher.update(data!), decipher.final()]).toString();
    } catch {
      return null;
    }
  }
}

function derive(secretKey: string): Key {
  const expand = (purpose: string, length: number) =>
    Buffer.from(hkdfSync('sha256', secretKey, '', `pawl.${purpose}.${VERSION}`, length));
  return { mark: `${VERSION}.${expand('mark', 8).toString('hex')}.`, bytes: expand('secrets', 32) };
}
