import { chooseAutomation } from '../documents/choose.js';
import { loadDocuments } from '../documents/load.js';
import { previewDocuments } from '../documents/preview-files.js';
import { saves } from '../documents/saves.js';
import { MOST_SAMPLES } from '../limits.js';
import { reportFailure } from '../program/report-failure.js';
import { lookLikeEvents, readSamples } from '../samples/read-samples.js';
import { connect } from '../server.js';
import { note, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { CLEAR_SCREEN, startWatching } from '../terminal/watching.js';
import { WARNING, warningView } from '../views/failure.js';
import { previewView } from '../views/preview.js';

export interface PreviewOptions {
  file: string[];
  samples?: string;
  limit?: number;
  call: boolean;
  after?: string;
  watch: boolean;
  json: boolean;
}

export async function preview(name: string | undefined, options: PreviewOptions): Promise<void> {
  if (options.watch) await previewEachSave(name, options);
  else if (!(await previewOnce(name, options))) process.exitCode = 1;
}

/** A half-written document or a server that is restarting is shown, and the next save tries again. */
async function previewEachSave(name: string | undefined, options: PreviewOptions): Promise<void> {
  const { file, samples, json } = options;
  const { redraws } = startWatching(json);
  for await (const _save of saves(file.concat(samples ?? []))) {
    if (redraws) process.stdout.write(CLEAR_SCREEN);
    await previewOnce(name, options).catch((error: unknown) => reportFailure(error, json));
    if (!json) note('', paint.dim('Watching for the next save. Ctrl-C stops.'));
  }
}

/** Answers whether no sample failed. */
async function previewOnce(name: string | undefined, options: PreviewOptions): Promise<boolean> {
  const { file, limit, call, after, json } = options;
  const choice = chooseAutomation(await loadDocuments(file, process.env), name);
  const samples = options.samples === undefined ? undefined : await samplesIn(options.samples, limit);
  const answer = await during('Previewing', () =>
    previewDocuments(connect(), choice, { ...(samples ? { samples } : { limit }), call, after }),
  );
  const passed = answer.results.every(({ error }) => !error);

  if (json) printJson(answer);
  else {
    print(previewView(answer, choice.automation.value).join('\n'));
    for (const warning of answer.warnings) note(...warningView(warning));
  }
  if (!passed && lookLikeEvents(samples ?? []))
    note(`${WARNING}The samples look like whole events. A sample is only an event's data.`);
  if (answer.results.some(({ error }) => error?.code === 'call_not_run'))
    note(`${WARNING}transform.call reaches the outside, so it runs only with --call.`);
  return passed;
}

async function samplesIn(path: string, limit: number | undefined) {
  const { samples, more } = await readSamples(path, limit ?? MOST_SAMPLES);
  if (more && limit === undefined) note(`${WARNING}Only the first ${MOST_SAMPLES} samples are previewed.`);
  return samples;
}
