export const CLEAR_SCREEN = '\u001b[H\u001b[J';

/** For `--watch`, which ends with success at Ctrl-C or when its reader goes away. Only a terminal is redrawn. */
export function startWatching(json: boolean): { redraws: boolean } {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(0));
  process.stdout.once('error', () => process.exit(0));
  return { redraws: process.stdout.isTTY && process.env.TERM !== 'dumb' && !json };
}
