import { violation } from './history.js';

/** Every instant of the grid fires under one key, and each of the `asked` run_now commands adds exactly one firing. */
export function checkOccurrences(name, firings, { from, to, everyMs, asked }) {
  const once = [...Map.groupBy(firings, ({ deliveryKey }) => deliveryKey).values()].map(([first]) => first);
  const instants = Map.groupBy(once, ({ at }) => at);
  const violations = [];
  for (let at = Math.ceil(from / everyMs) * everyMs; at <= to; at += everyMs)
    if (!instants.has(at))
      violations.push(violation('lost', `${name} did not fire for ${new Date(at).toISOString()}`));
  const extra = once.length - [...instants.keys()].filter((at) => at % everyMs === 0).length;
  if (extra !== asked)
    violations.push(
      violation(extra > asked ? 'doubled' : 'lost', `${name} fired ${extra} more times for ${asked} run_now`),
    );
  return violations;
}
