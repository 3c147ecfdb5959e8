import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';

// The benchmarks import from dist/, where no type check sees them. These need none of the peers.
it.each(['harness/rig', 'harness/report', 'workloads/drain/pawl', 'workloads/drain/bare-relay'])(
  'the benchmark module %s loads',
  (module) => {
    const { status, stderr } = spawnSync(process.execPath, [`test/bench/${module}.js`], { encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  },
);
