import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const VERSION = 'v1';

/** Encrypts secrets under PAWL_SECRET_KEY. A sealed value opens only under the label that it was sealed with. */
export class Vault {
  readonly #key: Buffer;

  constructor(secretKey: string) {
    this.#key = Buffer.from(hkdfSync('sha256', secretKey, '', `pawl.secrets.${VERSION}`, 32));
  }

  seal(label: string, text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(label));
    const data = Buffer.concat([cipher.update(text), cipher.final()]);
    return [VERSION, ...[nonce, cipher.getAuthTag(), data].map((part) => part.toString('base64url'))].join(
      '.',
    );
  }

  /** Null if the key or the label is another, or the value was altered. */
  open(label: string, sealed: string): string | null {
    const [, nonce, tag, data] = sealed.split('.').map((part) => Buffer.from(part, 'base64url'));
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, nonce!, { authTagLength: 16 });
      decipher.setAAD(Buffer.from(label)).setAuthTag(tag!);
      return Buffer.concat([decipher.update(data!), decipher.final()]).toString();
    } catch {
      return null;
    }
  }
}
