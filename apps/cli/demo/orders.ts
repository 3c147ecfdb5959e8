/** Made-up orders. Each follows from its id alone, so a table can be checked without keeping what was sent. */

/** The two kinds of order that the first mapping of examples/orders cannot deliver. */
export type Quirk = 'picked_up' | 'lower_case_currency';

const COUNTRIES = ['DE', 'FR', 'GB', 'US', 'NL', 'ES', 'IE'] as const;
const CURRENCIES = { DE: 'EUR', FR: 'EUR', GB: 'GBP', US: 'USD', NL: 'EUR', ES: 'EUR', IE: 'EUR' };
const FIRST_ORDER_AT = Date.UTC(2026, 0, 1);

export function order(id: number, quirk?: Quirk) {
  const country = COUNTRIES[id % COUNTRIES.length] ?? 'DE';
  const currency = CURRENCIES[country];
  const customer = (id * 7919) % 50_000;
  const product = (id * 31) % 900;
  return {
    id,
    placed_at: new Date(FIRST_ORDER_AT + id * 1237).toISOString(),
    customer: { id: `cus_${10_000 + customer}`, country, tier: customer % 10 === 0 ? 'gold' : 'standard' },
    product: { sku: `SKU-${1000 + product}`, price_cents: 499 + product * 25 },
    quantity: 1 + (id % 5),
    payment: {
      method: id % 3 === 0 ? 'invoice' : 'card',
      currency: quirk === 'lower_case_currency' ? currency.toLowerCase() : currency,
    },
    ...(quirk !== 'picked_up' && {
      shipping: { country, postcode: String(10_000 + customer), express: id % 4 === 0 },
    }),
  };
}

export function orderEvent(id: number, quirk?: Quirk): string {
  return JSON.stringify({ type: 'order.placed', data: order(id, quirk) });
}

/** The row that an order should become, worked out without Pawl. A quirk makes no difference to it. */
export function orderRow(id: number) {
  const { customer, product, quantity, payment, placed_at } = order(id);
  return {
    id,
    customer_id: customer.id,
    country: customer.country,
    sku: product.sku,
    total_cents: quantity * product.price_cents,
    currency: payment.currency,
    placed_at,
  };
}

/** Seven quirks, spread over the ids from 1 to `orders`. */
export function quirksAmong(orders: number): Map<number, Quirk> {
  const positions = [0.04217, 0.18093, 0.33561, 0.47712, 0.62048, 0.79335, 0.95126];
  return new Map(
    positions.map((position, index) => [
      Math.ceil(position * orders),
      index % 2 === 0 ? 'picked_up' : 'lower_case_currency',
    ]),
  );
}
