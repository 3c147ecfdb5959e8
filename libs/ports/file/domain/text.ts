/** A whole file cannot be read, for a reason that lies in the file. */
export class Unreadable extends Error {}

export const BOM = '\xef\xbb\xbf';

/** Takes text with one character for each byte, and answers null if the bytes are not of the encoding. */
type Decode = (bytes: string) => string | null;

export function decoder(encoding = 'utf-8'): Decode {
  const textDecoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => {
    if (!/[\x80-\xff]/.test(bytes)) return bytes;
    try {
      return textDecoder.decode(Buffer.from(bytes, 'latin1'));
    } catch {
      return null;
    }
  };
}

export const notEncodedAs = (encoding = 'utf-8') =>
  `the text is not ${encoding.toUpperCase()}. Save the file as UTF-8, or name its encoding, such as "encoding: windows-1252"`;
