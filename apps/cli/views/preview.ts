import type { PreviewAnswer, PreviewResult } from '#client/answers';
import { objectIn } from '#client/json-parts';
import { canonicalJson, type Json, stringifyJson } from '#expression/json';
import { clip, count, counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { outputWidth } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { fields, indented, paragraphs, table } from '../terminal/table.js';
import { faultText } from './issues.js';
import { yamlView } from './yaml.js';

const LONGEST_VALUE = 2000;

/** The verdict comes last, where it stays in sight however long the rest is. */
export function previewView(answer: Omit<PreviewAnswer, 'warnings'>, document: Json): string[] {
  const { samples, results, suggested_map: suggested, firings } = answer;
  const { kind, transform } = objectIn(document);
  return paragraphs([
    ...results.map((result, index) => resultView(result, index + 1, samples[index] ?? null)),
    firingsView(firings),
    // The kinds that plugins add need not have a `transform` to paste it into.
    kind === 'sync' || transform !== undefined ? suggestionView(suggested, objectIn(transform).map) : [],
    [verdict(results)],
  ]);
}

function resultView(
  { output = null, skipped, error }: PreviewResult,
  number: number,
  sample: Json,
): string[] {
  const title = paint.bold(`sample ${number}`);
  if (skipped) {
    const shown = oneLine(sample, Math.min(LONGEST_VALUE, outputWidth() - 2));
    return [`${paint.dim('-')} ${title}  skipped`, `  ${paint.dim(shown)}`];
  }
  if (!error) return [`${paint.green('✓')} ${title}`, ...indented(yamlView(output))];
  const values: [string, string][] = [['payload', oneLine(sample)]];
  if (error.record !== undefined) values.push(['record', oneLine(error.record)]);
  return [`${paint.red('✗')} ${title}  ${faultText(error)}`, ...indented(fields(values))];
}

function oneLine(value: Json, width = LONGEST_VALUE): string {
  return inert(clip(stringifyJson(value), width));
}

function firingsView(firings: PreviewAnswer['firings']): string[] {
  if (firings.length === 0) return [];
  return table(
    [
      { title: 'schedule', text: ({ schedule }) => schedule },
      { title: 'fires at', text: ({ due_at: at }) => at },
    ],
    firings,
  );
}

/** Indented as it is in a document, and headed by a comment, so that all of it can be pasted. */
function suggestionView(map: PreviewAnswer['suggested_map'], current: Json | undefined): string[] {
  if (Object.keys(map).length === 0 || canonicalJson(map) === canonicalJson(current)) return [];
  return [
    paint.dim('# A suggested map, from the samples and the destination'),
    ...yamlView({ transform: { map } }),
  ];
}

function verdict(results: PreviewResult[]): string {
  if (results.length === 0) return 'No samples to try. Emit some events, or pass payloads with --samples.';
  const failed = results.filter(({ error }) => error).length;
  const skipped = results.filter((result) => result.skipped).length;
  const parts = [
    `${count(results.length - failed - skipped)} mapped`,
    ...(skipped > 0 ? [`${count(skipped)} skipped`] : []),
    ...(failed > 0 ? [paint.red(`${count(failed)} failed`)] : []),
  ];
  return `${counted(results.length, 'sample')}: ${parts.join(', ')}. Nothing was written.`;
}
