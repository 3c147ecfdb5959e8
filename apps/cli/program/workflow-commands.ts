import { Argument, type Command, Option } from 'commander';
import type { Resolution } from '#client/client';
import { RUN_STATUSES } from '#client/runs';
import type { ListOptions, ShowOptions } from '../commands/read-runs.js';
import type { ResolveOptions } from '../commands/settle-runs.js';
import type { ResumeOptions, RunOptions } from '../commands/start-runs.js';
import type { PagedOptions } from '../paged.js';
import type { OutputOptions } from '../terminal/output.js';
import { declare, declareFamily, declarePaging } from './declare.js';
import { assignments, once, oneOf, wholeNumber } from './option-values.js';

const RUN = ['<run>', "the run's id, or its first 8 or more characters"] as const;
const DETACH = ['--detach', "print the run's id and exit, without following it", false] as const;

const starting = () => import('../commands/start-runs.js');
const reading = () => import('../commands/read-runs.js');
const settling = () => import('../commands/settle-runs.js');

export function declareWorkflowCommands(program: Command): void {
  program.commandsGroup('Workflows:');
  const family = declareFamily(program, 'workflow', 'Start, follow, resume or cancel runs of workflows', [
    'pawl workflow run month-end --input month=2026-03',
  ]);
  declareStarting(family);
  declareSettling(family);
  declareReading(family);

  declarePaging(
    declare(program, 'data', "List a model's records, or the versions of one", [
      'pawl data billing',
      'pawl data billing acme',
    ])
      .argument('<model>', "the model's name")
      .argument('[name]', 'one record, newest version first'),
  ).action(async (model: string, name: string | undefined, options: PagedOptions) =>
    (await import('../commands/data.js')).data(model, name, options),
  );
}

function declareStarting(family: Command): void {
  declare(family, 'run', 'Start a run and follow it; exits 0 if it succeeds', [
    'pawl workflow run month-end --input month=2026-03 --input accounts=acme,globex',
    'pawl workflow run month-end --inputs march.json --dry-run',
  ])
    .argument('<name>', "the workflow's name")
    .option('--input <key=value>', 'one input, as text, a list with commas, or JSON; repeatable', assignments)
    .option('--inputs <path>', 'the inputs as a JSON or YAML object, or - for standard input', once)
    .addOption(
      new Option('--dry-run', 'show what would run and what is guarded; execute no step')
        .default(false)
        .conflicts(['detach', 'requestId']),
    )
    .option('--request-id <id>', 'repeating the command gives the same run (default: a new id)', once)
    .option(...DETACH)
    .action(async (name: string, options: RunOptions) => (await starting()).run(name, options));

  declare(family, 'resume', 'Run what a failed run has left, and follow it', [
    'pawl workflow resume "$RUN"',
    'pawl workflow resume "$RUN" --from invoice',
  ])
    .argument(...RUN)
    .option('--from <step>', 'also repeat this step and all that depend on it', once)
    .option(...DETACH)
    .action(async (run: string, options: ResumeOptions) => (await starting()).resume(run, options));
}

function declareSettling(family: Command): void {
  declare(family, 'resolve', 'Settle an approval or an uncertain step', [
    'pawl workflow resolve "$RUN" sign-off succeeded',
    `pawl workflow resolve "$RUN" charge succeeded --index 3 --output '{"id":7}'`,
  ])
    .argument(...RUN)
    .argument('<step>', "the step's name")
    .addArgument(
      new Argument('<outcome>', 'succeeded approves, and failed rejects').choices(['succeeded', 'failed']),
    )
    .option('--index <number>', 'the iteration of a forEach, from 0', wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .option('--output <json>', 'what an uncertain step answered, if that is known', once)
    .action(async (run: string, step: string, outcome: Resolution['outcome'], options: ResolveOptions) =>
      (await settling()).resolve(run, step, outcome, options),
    );

  declare(family, 'cancel', 'Stop a run for good, with its nested runs', ['pawl workflow cancel "$RUN"'])
    .argument(...RUN)
    .action(async (run: string, options: OutputOptions) => (await settling()).cancel(run, options));
}

function declareReading(family: Command): void {
  declare(family, 'show', "Show a run's steps, why any failed, and what to do", [
    'pawl workflow show "$RUN" --follow',
    'pawl workflow show "$RUN" --step invoice',
  ])
    .argument(...RUN)
    .option('--step <step>', 'one step in full, with its outputs', once)
    .addOption(
      new Option('--follow', 'follow it as `run` does, and exit by its result')
        .default(false)
        .conflicts('step'),
    )
    .action(async (run: string, options: ShowOptions) => (await reading()).show(run, options));

  declarePaging(
    declare(family, 'list', 'List runs, newest first', ['pawl workflow list month-end --status failed'])
      .argument('[name]', 'only those of this workflow')
      .option('--status <status>', `only one of ${RUN_STATUSES.join(', ')}`, (status, earlier?: string) =>
        once(oneOf(RUN_STATUSES, status), earlier),
      ),
  ).action(async (name: string | undefined, options: ListOptions) => (await reading()).list(name, options));
}
