import { print } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { indented } from '../terminal/table.js';

export const INDENT = '   ';

/** Tells the demo as numbered steps. With `--json` it says nothing. */
export class Narrator {
  #steps = 0;

  constructor(private readonly silent: boolean) {}

  /** `command` is what does the same on a system of one's own. */
  step(title: string, command?: string): void {
    this.say('', paint.bold(`${++this.#steps}. ${title}`));
    if (command) this.show(paint.cyan(`$ ${command}`));
  }

  show(...lines: string[]): void {
    this.say(...indented(lines, INDENT));
  }

  done(text: string): void {
    this.show(`${paint.green('✓')} ${text}`);
  }

  say(...lines: string[]): void {
    if (!this.silent) print(...lines);
  }
}
