import { type Command, Option } from 'commander';
import type { PreviewOptions } from '../commands/preview.js';
import type { SamplesOptions } from '../commands/samples.js';
import { DEFAULT_SAMPLES, MOST_SAMPLES } from '../limits.js';
import { declare, FILES_HELP } from './declare.js';
import { instant, once, repeated, wholeNumber } from './option-values.js';

const sampleCount = wholeNumber(1, MOST_SAMPLES);

export function declareTryCommands(program: Command): void {
  program.commandsGroup('Try:');

  declare(program, 'samples', "Print some of a source's payloads, as JSON Lines", [
    'pawl samples orders-to-table --limit 20 > samples.jsonl',
    'pawl samples -f sync.yaml',
    'pawl samples --thread orders --type order.placed',
  ])
    .argument('[name]', 'an applied sync, or one of those in the files')
    .option('-f, --file <path>', FILES_HELP, repeated)
    .addOption(new Option('--thread <thread>', 'read this thread').argParser(once).conflicts('file'))
    .option('--type <type>', 'only events of this type, with --thread', once)
    .option('--limit <count>', `how many, up to ${MOST_SAMPLES}`, sampleCount, DEFAULT_SAMPLES)
    .action(async (name: string | undefined, options: SamplesOptions, command: Command) => {
      const { file, thread, type } = options;
      if (type !== undefined && thread === undefined)
        command.error("error: option '--type <type>' needs '--thread <thread>'");
      if ((name !== undefined || file !== undefined) === (thread !== undefined))
        command.error(
          "error: give one source: a sync, by its name or with '-f <path>', or '--thread <thread>'",
        );
      const { samples } = await import('../commands/samples.js');
      await samples(name, options);
    });

  declare(program, 'preview', 'Show what a document would make of samples; writes nothing', [
    'pawl preview -f examples/orders',
    'pawl preview -f sync.yaml --samples samples.jsonl --watch',
  ])
    .argument('[name]', 'the automation, if the files hold several')
    .requiredOption('-f, --file <path>', FILES_HELP, repeated)
    .option('--samples <path>', 'payloads as JSON or JSON Lines, or - (default: from the source)', once)
    .option(
      '--limit <count>',
      `how many samples (default: ${DEFAULT_SAMPLES} from the source, ${MOST_SAMPLES} from a file)`,
      sampleCount,
    )
    .option('--call', 'run transform.call for each sample, which reaches the outside', false)
    .option('--after <instant>', "list the schedules' firings after this (default: now)", instant)
    .option('--watch', 'preview again whenever a file is saved, until Ctrl-C', false)
    .action(async (name: string | undefined, options: PreviewOptions, command: Command) => {
      const piped = [options.file.includes('-'), options.samples === '-'].filter(Boolean).length;
      if (piped > 1) command.error('error: standard input can hold the documents or the samples, not both');
      if (piped > 0 && options.watch)
        command.error("error: option '--watch' needs files, not standard input");
      const { preview } = await import('../commands/preview.js');
      await preview(name, options);
    });
}
