import { sizeOf } from '../harness/options.js';
import { eachRow, runOf } from '../harness/shapes.js';
import { summarise } from '../harness/statistics.js';
import { scoreText } from '../harness/tables.js';
import { largestService } from '../harness/verdicts.js';
import { arrivalShapes } from './arrivals.js';
import { sinkShapes } from './sinks.js';
import { sourceShapes } from './sources.js';
import { tableShapes } from './tables.js';
import { webhookShapes } from './webhooks.js';
import { workflowShapes } from './workflows.js';

const WARM_UP_SHARE = 0.1;
const FEW = 20;

export const runSuite = (options) =>
  eachRow(
    [...tableShapes, ...webhookShapes, ...workflowShapes, ...arrivalShapes, ...sourceShapes, ...sinkShapes],
    options,
    ({ name, title, prepare, ...row }, onSystem) =>
      onSystem(async (rig) => {
        const [run, size, runs] = [runOf(prepare), sizeOf(row, options), []];
        await run(rig, Math.ceil(size * WARM_UP_SHARE));
        const few = { size: FEW, ms: (await run(rig, FEW)).seconds * 1000 };
        while (runs.length < (options.passes ?? 1)) runs.push(await run(rig, size));
        const summary = summarise(runs, size);
        console.error(`  ${scoreText(summary)}`);
        const services = rig.peakMemory();
        const largest = services.toSorted((a, b) => b.mb - a.mb)[0];
        return {
          shapes: [
            { name, title, size, few, ...summary, largest, met: largestService(services)[0]?.met ?? null },
          ],
        };
      }),
  );
