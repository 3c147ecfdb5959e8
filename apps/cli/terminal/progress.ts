import { clip, duration } from './format.js';
import { inert } from './inert.js';
import { note } from './output.js';

const FRAME_MS = 100;
const QUIET_FRAMES = 3;
const FIRST_PLAIN_LINE_MS = 2000;
const LONGEST_PLAIN_GAP_MS = 30_000;
const BAR_WIDTH = 24;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\u001b[2K';

export interface Progress {
  /** `share` runs from 0 to 1. Without one there is no bar. */
  update(detail: string, share?: number): void;
  /** Makes room for other output. The next frame is drawn below it. */
  clear(): void;
}

/**
 * Shows progress on standard error while `work` runs: one redrawn line on a terminal, and elsewhere
 * plain lines that grow sparser. Quick work shows nothing.
 */
export async function during<Result>(
  label: string,
  work: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const started = performance.now();
  const redraws = process.stderr.isTTY && process.env.TERM !== 'dumb';
  let state: { detail: string; share?: number } = { detail: '' };
  let frame = 0;
  let nextPlainLine = FIRST_PLAIN_LINE_MS;

  const timer = setInterval(() => {
    const elapsed = performance.now() - started;
    const { share } = state;
    const parts = [share === undefined ? '' : `${Math.floor(share * 100)}%`, state.detail, duration(elapsed)];
    const text = inert(parts.filter(Boolean).join('  '));
    if (redraws && ++frame > QUIET_FRAMES) {
      const line = `${SPINNER[frame % SPINNER.length]} ${label}  ${share === undefined ? '' : `${bar(share)} `}${text}`;
      process.stderr.write(CLEAR_LINE + clip(line, (process.stderr.columns || 80) - 1));
    } else if (!redraws && elapsed >= nextPlainLine) {
      nextPlainLine = elapsed + Math.min(elapsed, LONGEST_PLAIN_GAP_MS);
      note(`${label}: ${text}`);
    }
  }, FRAME_MS);

  const clear = () => {
    if (frame > QUIET_FRAMES) process.stderr.write(CLEAR_LINE);
  };
  try {
    return await work({ update: (detail, share) => (state = { detail, share }), clear });
  } finally {
    clearInterval(timer);
    clear();
  }
}

function bar(share: number): string {
  return '█'.repeat(Math.round(Math.min(1, Math.max(0, share)) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
}
