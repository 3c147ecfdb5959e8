import type { JsonObject } from '#expression/json';

/* What the kept demo runs beside examples/orders. Each sync has a different kind of trouble, or none. */

export const SHIPMENTS_TABLE = `
  CREATE TABLE shipments (
    order_id bigint PRIMARY KEY,
    country  text NOT NULL,
    postcode text,
    express  boolean NOT NULL,
    currency text NOT NULL CONSTRAINT billable_currency CHECK (currency IN ('EUR', 'GBP', 'USD'))
  )`;

const newOrders = {
  port: 'thread',
  config: { thread: 'orders', type: 'order.placed', key: 'payload.id', from: 'now' },
};
const toPartner = (path: string, port = 'http') => ({ port, config: { connection: 'partners', path } });

const SYNCS: JsonObject[] = [
  {
    name: 'orders-to-shipments',
    source: newOrders,
    transform: {
      map: {
        order_id: 'payload.id',
        country: 'payload.shipping.country',
        postcode: 'payload.shipping.postcode',
        express: 'payload.shipping.express',
        currency: 'payload.payment.currency',
      },
    },
    sink: { port: 'postgres.table', config: { connection: 'shop', table: 'shipments', key: ['order_id'] } },
  },
  {
    name: 'orders-to-warehouse',
    source: newOrders,
    transform: { map: { order: 'payload.id', sku: 'payload.product.sku', quantity: 'payload.quantity' } },
    sink: toPartner('/picks'),
  },
  {
    name: 'express-order-texts',
    source: newOrders,
    transform: {
      filter: 'payload.?shipping.?express.orValue(false)',
      map: { customer: 'payload.customer.id', text: '"Order " + string(payload.id) + " is on its way."' },
    },
    sink: toPartner('/texts', 'http.once'),
  },
  {
    name: 'customers-to-crm',
    source: { port: 'thread', config: { thread: 'customers' } },
    sink: toPartner('/contacts'),
  },
  { name: 'orders-to-archive', enabled: false, source: newOrders, sink: toPartner('/archive') },
  {
    name: 'revenue-timer',
    schedules: [
      { name: 'half-minute', ticker: '30s' },
      { name: 'nightly', cron: '0 2 * * *', timezone: 'Europe/Berlin' },
    ],
    transform: { map: { minute: 'payload.due_at.substring(0, 16)' } },
    sink: { port: 'workflow', config: { workflow: 'revenue-report' } },
  },
];

const post = (path: string) => ({ connection: 'partners', path, body: '${{ inputs }}' });
const call = (modelName: string, method: string, inputs?: JsonObject) => ({
  modelName,
  method,
  ...(inputs && { inputs }),
});

const MODELS: JsonObject[] = [
  {
    name: 'billing',
    methods: {
      accounts: {
        sql: {
          connection: 'shop',
          query: 'select distinct customer_id as id from orders where id <= 40 order by 1',
        },
      },
      rates: {
        http: post('/rates'),
        writes: { name: 'rates-${{ inputs.month }}', attributes: '${{ output }}' },
      },
      invoice: {
        http: post('/invoices'),
        writes: {
          name: '${{ inputs.account }}',
          attributes: { month: '${{ inputs.month }}', invoice: '${{ output.id }}' },
        },
      },
    },
  },
  {
    name: 'reports',
    methods: {
      revenue: {
        sql: {
          connection: 'shop',
          query: 'select count(*) as orders, sum(total_cents) as cents from orders',
        },
        writes: {
          name: 'revenue',
          attributes: { minute: '${{ inputs.minute }}', totals: '${{ output.rows[0] }}' },
        },
      },
      announce: { http: post('/chat') },
    },
  },
];

const WORKFLOWS: JsonObject[] = [
  {
    name: 'month-end',
    inputs: {
      type: 'object',
      required: ['month'],
      properties: { month: { type: 'string', description: 'Such as 2026-03.' } },
    },
    steps: [
      { name: 'accounts', task: call('billing', 'accounts') },
      {
        name: 'exchange-rates',
        guard: '${{ data.latest("billing", "rates-" + inputs.month) }}',
        task: call('billing', 'rates'),
      },
      {
        name: 'invoice',
        depends: ['accounts', 'exchange-rates'],
        forEach: { item: 'account', in: '${{ steps.accounts.output.rows }}' },
        guard: '${{ data.latest("billing", self.account.id).attributes.month == inputs.month }}',
        task: call('billing', 'invoice', { account: '${{ self.account.id }}', month: '${{ inputs.month }}' }),
      },
      {
        name: 'sign-off',
        depends: ['invoice'],
        task: { approval: { prompt: 'Close the books for ${{ inputs.month }}?' } },
      },
      {
        name: 'alert-finance',
        depends: [{ step: 'invoice', on: 'failed' }],
        task: call('reports', 'announce'),
      },
      { name: 'announce', depends: ['sign-off'], task: call('reports', 'announce') },
    ],
  },
  {
    name: 'revenue-report',
    steps: [
      {
        name: 'add-up',
        guard: '${{ data.latest("reports", "revenue").attributes.minute == inputs.minute }}',
        task: call('reports', 'revenue'),
      },
      { name: 'announce', depends: ['add-up'], task: call('reports', 'announce') },
    ],
  },
];

export function shopDocuments(partnersUrl: string): JsonObject[] {
  const of = (kind: string, documents: JsonObject[]) => documents.map((document) => ({ kind, ...document }));
  return [
    { kind: 'connection', name: 'partners', type: 'http', url: partnersUrl },
    { kind: 'thread', name: 'customers' },
    ...of('model', MODELS),
    ...of('workflow', WORKFLOWS),
    ...of('sync', SYNCS),
  ];
}
