import { checkRuns } from '../checks/workflows.js';
import { Random } from '../random.js';
import { flakyRoute } from './flaky-route.js';
import { paced } from './producer.js';
import { RETRY, threadSync } from './syncs.js';

const post = (path, body) => ({ connection: 'crm', method: 'POST', path, body });
const retry = { ...RETRY, maxAttempts: 1000 };

const DOCUMENTS = [
  {
    kind: 'model',
    name: 'billing',
    methods: {
      charge: {
        http: post('/charge', { account: '${{ inputs.account }}' }),
        delivery: 'at_most_once',
        writes: { name: '${{ inputs.account }}', attributes: { charged: true } },
      },
      notify: { http: post('/notify', { order: '${{ inputs.order }}', run: '${{ run.id }}' }) },
    },
  },
  {
    kind: 'workflow',
    name: 'bill',
    steps: [
      {
        name: 'charge',
        guard: '${{ data.latest("billing", inputs.account).attributes.charged }}',
        task: { modelName: 'billing', method: 'charge' },
        retry,
      },
      { name: 'notify', depends: ['charge'], task: { modelName: 'billing', method: 'notify' }, retry },
    ],
  },
  { kind: 'thread', name: 'orders' },
  threadSync('orders', 'orders', { port: 'workflow', config: { workflow: 'bill' } }),
];

/** Each order starts a run, by request or through a sync. Orders come in threes for one account, which a guard lets be charged once. */
export function workflows(context) {
  const { rig, seed, seconds, retention } = context;
  const { api } = rig;
  const random = new Random(seed, 'orders');
  const [charges, notices] = [flakyRoute(context, '/charge', 0.02), flakyRoute(context, '/notify', 0.04)];
  const orders = [];
  const resolved = new Set();
  const runs = (status) => api.all((client, paging) => client.runs('bill', { status, ...paging }));
  const place = async (order) => {
    const inputs = { order: order.order, account: order.account };
    const start = () => api.call((client) => client.startRun('bill', inputs, `order-${order.order}`));
    if (order.isDirect) order.answers = (await Promise.all([start(), start()])).map(({ id }) => id);
    else await api.call((client) => client.append('orders', [{ id: `${order.order}`, data: inputs }]));
  };
  const next = () => {
    const order = orders.length;
    orders.push({
      order,
      account: `a${Math.floor(order / 3) % (retention ? 100 : Infinity)}`,
      isDirect: random.chance(0.5),
      answers: [],
    });
    return orders[order];
  };
  // A resolution whose answer was lost is refused when it is repeated.
  const unlessSettled = (error) => (error.status === 409 ? null : Promise.reject(error));
  return {
    documents: DOCUMENTS,
    run: () =>
      paced(context, 4 * seconds, async (count) => {
        for (; count > 0; count -= 12)
          await Promise.all(Array.from({ length: Math.min(12, count) }, next).map(place));
      }),
    async tend() {
      for (const { id } of await runs('suspended')) {
        resolved.add((await api.call((client) => client.run(id))).inputs.account);
        await api.call((client) =>
          client.resolveStep(id, 'charge', { outcome: 'succeeded' }).catch(unlessSettled),
        );
      }
    },
    async unfinished() {
      const [open] = [...(await runs('running')), ...(await runs('suspended'))];
      return open ? `run ${JSON.stringify((await api.call((client) => client.run(open.id))).steps)}` : null;
    },
    check: async () => ({
      counts: { runs: orders.length, steps_uncertain: resolved.size },
      violations: checkRuns({ orders, charges, notices, resolved, runs: await runs() }),
    }),
  };
}
