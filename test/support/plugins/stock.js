import { closedObject, definePlugin, nameSchema } from 'pawl/plugin';

/** Writes a record for each of `before`, asks its connection whether to go on, and then writes `after`. */
async function run(
  { before = [], after = [] },
  { config, connection, idempotencyKey, signal, writeResource },
) {
  for (const name of before) await writeResource(name, { idempotencyKey });
  const request = { method: 'POST', path: '/go', headers: {}, body: '{}', idempotencyKey };
  const { status } = await connection(config.connection).send(request, {
    stop: signal,
    timeLeftMs: () => 60_000,
  });
  if (status !== 200) throw Object.assign(new Error(`It said ${status}.`), { retry: status === 503 });
  for (const name of after) void writeResource(name, { idempotencyKey });
  return { written: before.length + after.length };
}

export default definePlugin({
  models: [
    {
      name: 'stock',
      description: 'Writes records around a request.',
      configSchema: closedObject({ connection: nameSchema }, ['connection']),
      references: ({ connection }) => [
        { collection: 'connections', name: connection, type: 'http', path: ['connection'] },
      ],
      methods: { count: { run }, recount: { run, rollbackOnFailure: true } },
    },
  ],
});
