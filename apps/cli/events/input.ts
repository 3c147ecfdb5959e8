import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { Failure, unreadable } from '../failure.js';

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Bytes that can be read twice: once to check them, and once to send them. */
export interface Input {
  size: number;
  read(): Chunks;
  close(): Promise<void>;
}

const CHUNK_BYTES = 256 * 1024;
const READ_AHEAD_BYTES = 1024 * 1024;
const HELD_IN_MEMORY_BYTES = 4 * 1024 * 1024;

/** A file that grows meanwhile is read only as far as it reached when it was opened. */
export async function openFile(path: string, onRead: (bytes: number) => void): Promise<Input> {
  try {
    const handle = await open(path);
    const stats = await handle.stat();
    return stats.isFile() ? fileInput(handle, stats.size) : await keep(handle.createReadStream(), onRead);
  } catch (error) {
    throw error instanceof Failure ? error : unreadable(path, error);
  }
}

/** Reads a stream to its end: into memory while it is small, and into a temporary file beyond that. */
export async function keep(stream: AsyncIterable<Buffer>, onRead: (bytes: number) => void): Promise<Input> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let size = 0;
  let spool: FileHandle | undefined;
  const spill = async () => {
    try {
      spool ??= await openSpool();
      await spool.appendFile(Buffer.concat(held));
      [held, heldBytes] = [[], 0];
      return spool;
    } catch (error) {
      throw new Failure(
        'spool_failed',
        `Cannot keep the input in ${tmpdir()}: ${(error as Error).message}.`,
        {
          hint: 'Pass a file with -f, use --follow, or set TMPDIR to a folder with room.',
          appended: 0,
        },
      );
    }
  };
  for await (const chunk of stream) {
    held.push(chunk);
    heldBytes += chunk.length;
    onRead((size += chunk.length));
    if (heldBytes > HELD_IN_MEMORY_BYTES) await spill();
  }
  return spool ? fileInput(await spill(), size) : { size, read: () => held, close: () => Promise.resolve() };
}

/**
 * Each chunk is all that has arrived since the one before, so a fast writer gets large requests and a slow one prompt ones.
 * On `stop` it gives what it has already taken from the stream, and then throws.
 */
export async function* gathered(stream: Readable, stop: AbortSignal): AsyncGenerator<Buffer> {
  const arrived = stream.pipe(new PassThrough({ readableHighWaterMark: READ_AHEAD_BYTES }));
  stream.on('error', (error) => arrived.destroy(error));
  using _stopping = addAbortListener(stop, () => {
    stream.unpipe(arrived);
    if (!arrived.writableEnded) arrived.end(stream.read(stream.readableLength));
    stream.destroy();
  });
  for await (const first of arrived as AsyncIterable<Buffer>) {
    const rest = arrived.read(arrived.readableLength) as Buffer | null;
    yield rest ? Buffer.concat([first, rest]) : first;
  }
  stop.throwIfAborted();
}

/** The file loses its name at once, so nothing is left behind however the process ends. */
async function openSpool(): Promise<FileHandle> {
  const path = join(tmpdir(), `pawl-emit-${randomUUID()}`);
  const handle = await open(path, 'wx+', 0o600);
  await unlink(path);
  return handle;
}

function fileInput(handle: FileHandle, size: number): Input {
  async function* read(): AsyncGenerator<Buffer> {
    for (let position = 0; position < size;) {
      const length = Math.min(CHUNK_BYTES, size - position);
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
      if (bytesRead === 0) throw new Failure('unreadable_file', 'The file became shorter while it was read.');
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }
  return { size, read, close: () => handle.close() };
}
