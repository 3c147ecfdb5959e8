import type { Readable } from 'node:stream';
import { LogFile } from './log-file.js';
import type { LogLine } from './log-lines.js';
import type { Report } from './report.js';

const RECENT_LINES = 12;
const WINDOW_MS = 10_000;
const LINES_PER_WINDOW = 20;
const LONGEST_LINE = 1024 * 1024;

/** Sends all that a process prints to its log, and its warnings and errors, at a readable rate, to a person. */
export class ProcessOutput {
  private readonly file: LogFile;
  private recent: string[] = [];
  private readonly shown = new Set<string>();
  private windowEnd = 0;

  constructor(
    private readonly name: string,
    path: string,
    private readonly read: (line: string) => LogLine,
    private readonly report: Report,
  ) {
    this.file = new LogFile(path);
  }

  follow(stream: Readable | null): void {
    let partial = '';
    stream
      ?.setEncoding('utf8')
      .on('data', (text: string) => {
        const lines = (partial + text).split('\n');
        partial = partial.length > LONGEST_LINE ? '' : (lines.pop() ?? '');
        this.take(lines);
      })
      .on('end', () => this.take([partial]));
  }

  /** The last lines and the place of the rest, to end an error message with. */
  tail(): string {
    const lines = this.recent.map((line) => `\n  ${this.read(line).text}`);
    return `${lines.join('')}\nIts log is ${this.file.path}`;
  }

  private take(received: string[]): void {
    const lines = received.filter((line) => line.trim() !== '');
    if (lines.length === 0) return;
    this.file.append(lines);
    this.recent = [...this.recent, ...lines].slice(-RECENT_LINES);
    for (const line of lines) this.show(this.read(line));
  }

  private show({ text, level }: LogLine): void {
    if (!level) return;
    if (performance.now() > this.windowEnd) {
      this.windowEnd = performance.now() + WINDOW_MS;
      this.shown.clear();
    }
    if (this.shown.size >= LINES_PER_WINDOW || this.shown.has(text)) return;
    this.shown.add(text);
    this.report(`${this.name}: ${text}`, level);
    if (this.shown.size === LINES_PER_WINDOW) this.report(`${this.name}: more in ${this.file.path}`, 'warn');
  }
}
