/** @import { AutomationKind } from 'pawl/plugin' */
/** @import { Silence, SilenceConfig } from './silence.js' */
import { checkExpression, closedObject, compileTemplate, nameSchema, TRANSFORM_VARIABLES } from 'pawl/plugin';
import { silenceProperties, silenceSource } from './silence.js';

/** @typedef {SilenceConfig & { name: string, notify: { connection: string, path: string }, message?: string }} Watchdog */

/** @param {Watchdog} document */
const compileMessage = ({ message = '${{ payload.thread }} has had no event for ${{ payload.after }}' }) =>
  compileTemplate(message, TRANSFORM_VARIABLES);

/** @type {AutomationKind<Watchdog>} */
export const watchdogKind = {
  name: 'watchdog',
  description: 'Calls a webhook once each time that a thread falls silent.',
  inputs: {
    properties: {
      ...silenceProperties,
      // Alerts are sent with the subject's rights, so nobody else may point them somewhere new.
      notify: {
        ...closedObject({ connection: nameSchema, path: { type: 'string' } }, ['connection', 'path']),
        description: 'An http connection, and the path under it that alerts are posted to.',
        'x-authority': 'subject',
      },
      message: { type: 'string', description: 'The text of an alert. It may hold ${{ … }} expressions.' },
    },
    required: ['thread', 'after', 'notify'],
  },

  actions: {
    test_alert: {
      description: 'Sends an alert that is marked as a test.',
      input: closedObject({ note: { type: 'string', maxLength: 200 } }),
      run({ note = null }, { thread, after }) {
        const payload = { thread, silent_since: null, after, note };
        return { outcome: { queued: 1 }, items: [{ type: 'test', payload }] };
      },
    },
  },

  validate: (document) => checkExpression(['message'], () => compileMessage(document)),

  declare: ({ thread, after, notify }) => ({
    source: { port: silenceSource.name, config: { thread, after } },
    sink: { port: 'http', config: notify },
    fields: null,
    places: { source: [], sink: ['notify'] },
  }),

  transform(document) {
    const messageOf = compileMessage(document);
    return {
      accepts: () => true,
      map: (scope) => ({
        watchdog: document.name,
        test: scope.item.type === 'test',
        text: messageOf(scope),
        .../** @type {Silence} */ (scope.payload),
      }),
    };
  },

  async consume(inputs, round) {
    const outcomes = await round.write(inputs);
    return inputs.map(({ deliveryKey }, index) => ({ deliveryKey, outcome: outcomes[index] }));
  },
};
