import { durationSchema } from '#documents/domain/duration';
import { within } from '#documents/domain/finding';
import { closedObject } from '#documents/domain/schema';
import { isJsonObject } from '#expression/json';
import type { AutomationKind, Declaration } from '#plugin/kind';
import type { PortUse } from '#plugin/port';
import { cadenceSchema, schedulesSchema } from '../../timers/domain/cadence.js';
import { checkLoop } from './check-loop.js';
import {
  checkTransform,
  compileTransform,
  type TransformDocument,
  transformSchema,
} from './sync-transform.js';

export type SyncDocument = Pick<Declaration, 'poll' | 'schedules'> & {
  source?: PortUse;
  sink: PortUse;
  transform?: TransformDocument | null;
  reconcile?: boolean | Declaration['reconcile'];
};

const portUse = closedObject({ port: { type: 'string' }, config: { type: 'object', default: {} } }, ['port']);
const withConfig = ({ port, config = {} }: { port: string; config?: PortUse['config'] }) => ({
  port,
  config,
});

export const syncKind: AutomationKind<SyncDocument> = {
  name: 'sync',
  description: 'Moves records from a source or from schedules, through a transform, into a sink.',
  inputs: {
    properties: {
      source: portUse,
      poll: { ...cadenceSchema, description: 'When a polled source is read. Every minute by default.' },
      schedules: schedulesSchema,
      transform: { ...transformSchema, type: ['object', 'null'] },
      sink: portUse,
      reconcile: {
        ...closedObject({
          every: { ...durationSchema, description: 'From the end of one pass to the next. 1d by default.' },
          max_delete_ratio: {
            type: 'number',
            minimum: 0,
            maximum: 1,
            description: 'The largest share of the records that a pass deletes unasked. 0.5 by default.',
          },
        }),
        type: ['boolean', 'object'],
        description: 'Deletes what has vanished from the source.',
      },
    },
    required: ['sink'],
  },

  validate: ({ source, sink, transform }) => [
    ...within(['transform'], checkTransform(transform ?? {})),
    ...(source && transform?.filter === undefined ? checkLoop(withConfig(source), withConfig(sink)) : []),
  ],

  declare({ source, sink, transform, poll, schedules, reconcile }) {
    const { map, call, on_delete, on_filtered } = transform ?? {};
    return {
      source: source && withConfig(source),
      sink: withConfig(sink),
      fields: isJsonObject(map) ? { names: Object.keys(map), path: ['transform', 'map'] } : null,
      poll,
      schedules,
      reconcile: reconcile === true ? {} : reconcile || undefined,
      call: call && { model: call.model, method: call.method, path: ['transform', 'call'] },
      onDelete: on_delete,
      onFiltered: on_filtered,
    };
  },

  transform: ({ transform }) => compileTransform(transform ?? {}),

  async consume(inputs, round) {
    const outcomes = await round.write(inputs);
    return inputs.map(({ deliveryKey }, index) => ({ deliveryKey, outcome: outcomes[index]! }));
  },
};
