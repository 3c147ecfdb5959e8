/**
 * Turns Ctrl-C, a termination or a closed terminal into a signal, so that a command can finish cleanly.
 * A repeat changes nothing: under npm, one Ctrl-C arrives twice.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}
