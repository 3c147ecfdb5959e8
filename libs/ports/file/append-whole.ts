import { constants, type FileHandle, open, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PathFault, syncFolder, unlessAbsent } from '#connections/directory-client';
import { quote } from '#documents/domain/wording';

const { O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_RDWR, O_WRONLY } = constants;

/**
 * Appends what `compose` gives, wholly or not at all. The caller holds the file's lock. A write can be cut short
 * anywhere, also at a line break within a cell, so a journal beside the file says where it began and would have ended.
 */
export async function appendWhole(
  folder: string,
  name: string,
  compose: (file: FileHandle, size: number) => Promise<string>,
): Promise<void> {
  const journal = join(folder, `.${name}.pawl`);
  await using file = await open(join(folder, name), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW);
  await undoTorn(file, journal);
  const stats = await file.stat();
  if (!stats.isFile()) throw new PathFault('invalid_path', `${quote(name)} is no regular file`);
  const { ino, size } = stats;
  const bytes = Buffer.from(await compose(file, size));
  if (bytes.length === 0) return;
  await writeJournal(journal, `${ino} ${size} ${size + bytes.length}\n`);
  try {
    for (let written = 0; written < bytes.length;) written += (await file.write(bytes, written)).bytesWritten;
    await file.datasync();
  } finally {
    await undoTorn(file, journal);
  }
}

async function writeJournal(path: string, entry: string): Promise<void> {
  await using journal = await open(path, O_WRONLY | O_CREAT | O_EXCL);
  await journal.writeFile(entry);
  await Promise.all([journal.sync(), syncFolder(dirname(path))]);
}

async function undoTorn(file: FileHandle, journal: string): Promise<void> {
  const entry = await readFile(journal, { encoding: 'utf8', flag: O_RDONLY | O_NOFOLLOW }).catch(
    unlessAbsent,
  );
  if (entry === undefined) return;
  const [ino, start = 0, end = 0] = entry.endsWith('\n') ? entry.split(' ').map(Number) : [];
  const now = await file.stat();
  if (now.ino === ino && now.size > start && now.size < end)
    await file.truncate(start).then(() => file.datasync());
  await rm(journal);
}
