import { sumOf } from '../../digest.js';

export interface ListedFile {
  path: string;
  /** A digest that changes whenever the file does. */
  version: string;
  /** Text by which files sort in the order of their last change, and then of their paths. */
  order: string;
  /** A digest of the identity of the folder that holds it. */
  folder: string;
}

/** The files that have been read, in about 2 KiB however many they are: the latest by version, the rest in sum. */
export type KnownFiles = {
  latest: string;
  older: { until: string; count: number; versions: number; folders: number } | null;
};

export const NONE_KNOWN: KnownFiles = { latest: '', older: null };
const MOST_LATEST = 256;
const MARK = 8;

const markOf = ({ version }: ListedFile) => version.slice(0, MARK);

function summarize(files: ListedFile[]): KnownFiles['older'] {
  const versions = sumOf(files.map(({ version }) => version));
  const folders = sumOf(new Set(files.map(({ folder }) => folder)));
  return files.length === 0 ? null : { until: files.at(-1)!.order, count: files.length, versions, folders };
}

/**
 * Which of the files, given in order, have been read. Writing, renaming or linking a file moves it to the end, so
 * one can turn up among the older ones only with a whole folder. Then all count as unread, to be read in order.
 */
export function readAmong<File extends ListedFile>(files: File[], { latest, older }: KnownFiles): Set<File> {
  const old = older ? files.filter(({ order }) => order <= older.until) : [];
  const now = summarize(old);
  const haveOnlyLeft = now && now.count < older!.count && now.folders === older!.folders;
  if (now && now.versions !== older!.versions && !haveOnlyLeft) return new Set();
  const marks = new Set(latest.match(new RegExp(`.{${MARK}}`, 'g')));
  return new Set([...old, ...files.filter((file) => marks.has(markOf(file)))]);
}

export function knownOf<File extends ListedFile>(files: File[], read: ReadonlySet<File>): KnownFiles {
  const unread = files.findIndex((file) => !read.has(file));
  const folded = Math.max(0, Math.min(read.size - MOST_LATEST, unread < 0 ? Infinity : unread));
  const latest = files.slice(folded).filter((file) => read.has(file));
  return { latest: latest.map(markOf).join(''), older: summarize(files.slice(0, folded)) };
}
