import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadCatalog } from '#catalog/load';
import { Problem } from '#client/problem';
import { applyEvents } from './automation.js';
import { decide } from './decide.js';

const catalog = await loadCatalog('');

const documents = fc
  .record({
    thread: fc.constantFrom('one', 'two'),
    port: fc.constantFrom('http', 'http.once'),
    timers: fc.subarray(['day', 'night']),
    enabled: fc.constantFrom(undefined, undefined, true, false),
  })
  .map(({ thread, port, timers, enabled }) => ({
    kind: 'sync',
    name: 'sync',
    source: { port: 'thread', config: { thread } },
    sink: { port, config: { connection: 'crm', path: '/' } },
    schedules: timers.map((name) => ({ name, ticker: '1h' })),
    ...(enabled !== undefined && { enabled }),
  }));

const commandOf = (names, input) => fc.record({ command: fc.constantFrom(...names), input });
const commands = fc.oneof(
  { weight: 4, arbitrary: commandOf(['install', 'reconfigure', 'reconfigure'], documents) },
  {
    weight: 6,
    arbitrary: commandOf(
      ['pause', 'resume', 'run_now'],
      fc.record({ drive: fc.constantFrom(undefined, 'main', 'day') }),
    ),
  },
  { weight: 1, arbitrary: commandOf(['resync'], fc.record({ confirm: fc.boolean() })) },
  {
    weight: 1,
    arbitrary: commandOf(
      ['set_execution_identity'],
      fc.record({ principal: fc.constant('other'), expected_identity_generation: fc.nat(2) }),
    ),
  },
  { weight: 1, arbitrary: commandOf(['replay', 'delete'], fc.constant({})) },
);

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The manual's rules, told again as plainly as they can be. Answers with the next state, or the code of a refusal. */
function manual(state, { command, input }) {
  if (!state && command !== 'install') return 'not_found';
  const next = (change) => ({ ...state, ...change, generation: (state?.generation ?? 0) + 1 });
  if (command === 'install' || command === 'reconfigure') {
    const isPaused = (name) =>
      input.enabled === undefined ? (state?.paused[name] ?? state?.paused.main ?? false) : !input.enabled;
    const names = ['main', ...input.schedules.map(({ name }) => name)];
    const paused = Object.fromEntries(names.map((name) => [name, isPaused(name)]));
    if (!state) return next({ document: input, paused, identity: 1 });
    if (same(state.document, input) && same(state.paused, paused)) return state;
    return command === 'install' ? 'already_exists' : next({ document: input, paused });
  }
  if (command === 'delete') return null;
  if (command === 'set_execution_identity')
    return input.expected_identity_generation === state.identity
      ? next({ identity: state.identity + 1 })
      : 'identity_conflict';
  if (command === 'resync' && state.document.sink.port === 'http.once' && !input.confirm)
    return 'confirm_required';
  if (input.drive && !(input.drive in state.paused)) return 'drive_not_found';
  const drives = input.drive ? [input.drive] : Object.keys(state.paused);
  if (command === 'run_now' && drives.every((name) => state.paused[name])) return 'paused';
  const changed = ['pause', 'resume'].includes(command)
    ? drives.map((name) => [name, command === 'pause'])
    : [];
  return next({ paused: { ...state.paused, ...Object.fromEntries(changed) } });
}

const viewOf = (state) =>
  state && {
    document: state.document,
    generation: state.generation,
    identity: state.identityGeneration,
    paused: Object.fromEntries(Object.entries(state.drives).map(([name, { paused }]) => [name, paused])),
  };

it('decides any series of commands as the manual says, from events that survive being stored', async () => {
  await fc.assert(
    fc.property(fc.array(commands, { maxLength: 30, size: 'max' }), (series) => {
      let [state, model] = [null, null];
      for (const command of series) {
        const wanted = manual(model, command);
        let events;
        try {
          events = decide(
            state,
            { ...command, id: 'id', automation: 'sync', principal: 'owner' },
            0,
            catalog,
          );
        } catch (error) {
          expect(error).toBeInstanceOf(Problem);
          expect(error.code).toEqual(wanted);
          continue;
        }
        const types = events.map(({ type }) => type);
        const [before, after] = [model?.document, wanted?.document];
        const isChanged = (part) => Boolean(before && after) && !same(before[part], after[part]);
        expect(types.includes('source_replaced')).toBe(isChanged('source'));
        expect(types.includes('became_at_most_once')).toBe(
          isChanged('sink') && after.sink.port === 'http.once',
        );
        [state, model] = [applyEvents(state, JSON.parse(JSON.stringify(events))), wanted];
        expect(viewOf(state)).toEqual(model);
      }
    }),
    { numRuns: 300 },
  );
});
