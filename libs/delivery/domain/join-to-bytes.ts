/** Small enough for the heap's young space. A page as one string would be mapped, and later freed, on its own. */
const PARTS_AT_ONCE = 128;

/** `Buffer.from(open + parts.join(separator) + close)`, without the page-sized strings on the way. */
export function joinToBytes(parts: readonly string[], separator: string, open = '', close = ''): Buffer {
  const pieces = [open];
  for (let at = 0; at < parts.length; at += PARTS_AT_ONCE) {
    pieces.push(at > 0 ? separator : '', parts.slice(at, at + PARTS_AT_ONCE).join(separator));
  }
  pieces.push(close);
  const bytes = Buffer.allocUnsafe(pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0));
  pieces.reduce((offset, piece) => offset + bytes.write(piece, offset), 0);
  return bytes;
}
