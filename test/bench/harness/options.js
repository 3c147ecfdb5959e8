import { parseArgs } from 'node:util';

const USAGE = `Usage: npm run bench -- [options]

  --workload <name>  only this workload; repeatable
  --side <name>      only this side, such as pawl or pg-boss; repeatable
  --passes <count>   measured runs of each side (default: 5)
  --size <count>     events, runs or iterations (default: the workload's own)
  --no-tuning        warm up with each side's first settings, and try no others
  --json             print the results as JSON

Exits 1 when a check fails or Pawl misses a target.`;

export function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        workload: { type: 'string', multiple: true },
        side: { type: 'string', multiple: true },
        passes: { type: 'string', default: '5' },
        size: { type: 'string' },
        'no-tuning': { type: 'boolean', default: false },
        json: { type: 'boolean', default: false },
        help: { type: 'boolean', short: 'h' },
      },
    });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    return {
      workloads: values.workload,
      sides: values.side,
      passes: wholeNumber('--passes', values.passes),
      size: values.size === undefined ? undefined : wholeNumber('--size', values.size),
      tuning: !values['no-tuning'],
      json: values.json,
    };
  } catch (error) {
    return refuseUsage(error.message);
  }
}

/** Those of `all` that `names` asks for, or all of them. */
export function choose(all, names) {
  const known = [...new Set(all.map(({ name }) => name))];
  const stray = names?.find((name) => !known.includes(name));
  if (stray !== undefined) refuseUsage(`"${stray}" is not one of ${known.join(', ')}.`);
  return all.filter(({ name }) => names?.includes(name) ?? true);
}

function wholeNumber(option, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} takes a whole number of 1 or more.`);
  return Number(text);
}

function refuseUsage(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}
