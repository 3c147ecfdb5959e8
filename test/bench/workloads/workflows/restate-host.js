// Runs inside the network namespace: Restate's server, and the service that it calls. It ends with its standard input.
import { spawn } from 'node:child_process';
import * as restate from '@restatedev/restate-sdk';
import { next, perform, recordName } from './work.js';

const [server, dir, port, partitions] = process.argv.slice(2);

const flow = restate.workflow({
  name: 'flow',
  handlers: {
    run(ctx, job) {
      const step = (index, input) => {
        if (job.writes) ctx.set(recordName(job.n, index), next(input));
        return ctx.run('next', () => next(input));
      };
      return perform(job, step, (steps) =>
        steps.length > 1 ? restate.RestatePromise.all(steps) : Promise.all(steps),
      );
    },
    async records(ctx) {
      const records = [];
      for (const name of await ctx.stateKeys()) records.push([name, await ctx.get(name)]);
      return records;
    },
  },
});

await restate.serve({ services: [flow], port: Number(port) });
spawn(server, ['--no-logo', '--base-dir', dir, '--node-name', 'node', '--log-filter', 'error'], {
  env: { RESTATE_DISABLE_TELEMETRY: 'true', RESTATE_DEFAULT_NUM_PARTITIONS: partitions },
  stdio: ['ignore', 2, 2],
}).on('exit', () => process.exit(1));
process.stdin.resume().on('end', () => process.exit(0));
