import { closedObject, definePlugin, nameSchema, SKIPPED } from 'pawl/plugin';

const MISTAKES = {
  none: (answers) => answers,
  misses: (answers) => answers.slice(1),
  repeats: (answers) => [...answers, ...answers.slice(0, 1)],
  invents: (answers) => [...answers, { deliveryKey: 'made-up', outcome: SKIPPED }],
};

/** A kind whose consumer makes the mistake that its document names, and a sink for it to declare. */
export default definePlugin({
  sinks: [
    {
      name: 'nowhere',
      description: 'Skips everything.',
      delivery: 'at_least_once',
      input_shape: 'record',
      operations: ['upsert'],
      batching: 'page',
      configSchema: {
        ...closedObject({ label: { $ref: '#/definitions/label' }, format: { enum: ['a', 'b'] } }),
        definitions: { label: nameSchema },
      },
      describe: () => ({ references: [], identity: '' }),
      open: () => ({ write: async (items) => items.map(() => SKIPPED) }),
    },
  ],
  kinds: [
    {
      name: 'careless',
      description: 'Answers its inputs wrongly.',
      inputs: {
        properties: { thread: nameSchema, mistake: { enum: Object.keys(MISTAKES) } },
        required: ['thread', 'mistake'],
      },
      declare: ({ thread }) => ({
        source: { port: 'thread', config: { thread } },
        sink: { port: 'nowhere', config: {} },
        fields: null,
      }),
      // A consumer sees no document, so the mistake travels as the mapped record.
      transform: ({ mistake }) => ({ accepts: () => true, map: () => ({ mistake }) }),
      async consume(inputs) {
        const answers = inputs.map(({ deliveryKey }) => ({ deliveryKey, outcome: SKIPPED }));
        return MISTAKES[inputs.length > 0 ? JSON.parse(inputs[0].body).mistake : 'none'](answers);
      },
    },
  ],
});
