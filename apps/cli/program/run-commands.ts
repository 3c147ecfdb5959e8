import { Argument, type Command } from 'commander';
import type { DemoOptions } from '../commands/demo.js';
import type { DevOptions } from '../commands/dev.js';
import type { OutputOptions } from '../terminal/output.js';
import { declare } from './declare.js';
import { wholeNumber } from './option-values.js';

const SERVICES = ['intake', 'dispatcher', 'worker', 'sink'];

export function declareRunCommands(program: Command): void {
  program.commandsGroup('Run:');

  declare(program, 'setup', 'Get the Postgres and NATS programs, if they are missing', ['pawl setup']).action(
    async (options: OutputOptions) => {
      const { setup } = await import('../commands/setup.js');
      await setup(options);
    },
  );

  declare(program, 'dev', 'Run Postgres, NATS and every service on this machine', [
    'pawl dev',
    'pawl dev --dir /tmp/pawl --port 0 --workers 2',
  ])
    .option('--dir <folder>', 'where data, logs and env.json are kept', '.pawl')
    .option('--port <number>', "the API's port; 0 picks a free one", wholeNumber(0, 65_535))
    .option('--workers <count>', 'how many workers to run', wholeNumber(1, 64), 1)
    .action(async (options: DevOptions) => {
      const { dev } = await import('../commands/dev.js');
      await dev(options);
    });

  declare(program, 'demo', 'Watch orders flow, fail and be replayed on a throwaway system', [
    'pawl demo',
    'pawl demo --keep',
  ])
    .option('--orders <count>', 'how many orders to send', wholeNumber(100, 10_000_000), 100_000)
    .option('--keep', 'then keep it running, with traffic and failures to explore in the console')
    .action(async (options: DemoOptions) => {
      const { demo } = await import('../commands/demo.js');
      await demo(options);
    });

  declare(program, 'serve', 'Run one service, configured by PAWL_* variables', [
    'PAWL_DATABASE_URL=… PAWL_NATS_URL=… PAWL_SECRET_KEY=… pawl serve worker',
  ])
    .addArgument(new Argument('<service>', 'the service to run').choices(SERVICES))
    .action(async (service: string) => {
      (await import('#host/heap')).keepHeapSmall();
      const { serve } = (await import(`../../${service}/main.js`)) as { serve: () => Promise<void> };
      await serve();
    });
}
