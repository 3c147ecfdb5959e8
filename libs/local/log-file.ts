import { appendFileSync, renameSync, statSync } from 'node:fs';

/** An append-only log that keeps one earlier generation, so it never takes more than twice its limit. */
export class LogFile {
  private size: number;

  constructor(
    readonly path: string,
    private readonly maxBytes = 8 * 1024 * 1024,
  ) {
    this.size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  append(lines: string[]): void {
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    try {
      if (this.size > 0 && this.size + bytes.length > this.maxBytes) {
        this.size = 0;
        renameSync(this.path, `${this.path}.1`);
      }
      appendFileSync(this.path, bytes, { mode: 0o600 });
      this.size += bytes.length;
    } catch {
      // A full disk or a deleted folder must not take the supervisor down with the log.
    }
  }
}
