import { checkCommands } from '../checks/commands.js';
import { Random } from '../random.js';

/** Sends commands, and keeps every answer. */
export class Commands {
  #sent = [];
  #rig;
  #seed;
  #doesExpire;

  constructor(rig, seed, doesExpire) {
    [this.#rig, this.#seed, this.#doesExpire] = [rig, seed, doesExpire];
  }

  /** Sends it to both intakes at once under one `request_id`, each until it is applied. */
  async send(automation, command, input = {}) {
    const request = { command, input, request_id: `request-${this.#sent.length}` };
    const entry = { automation, ...request, answers: [] };
    this.#sent.push(entry);
    const untilApplied = async () => {
      for (; ; await this.#rig.sleep(100)) {
        const answer = await this.#rig.api.call((client) => client.command(automation, request));
        if (answer.state === 'applied') return entry.answers.push(answer);
      }
    };
    await Promise.all([untilApplied(), untilApplied()]);
  }

  count(automation, command) {
    return this.#sent.filter((each) => each.automation === automation && each.command === command).length;
  }

  /** Random commands to one sync while `goesOn`. It leaves the sync running. */
  async pester(document, goesOn, gapMs) {
    const random = new Random(this.#seed, `commands ${document.name}`);
    const send = (command, input) => this.send(document.name, command, input);
    const actions = [
      async () => {
        await send('pause');
        await this.#rig.sleep(random.between(0, 500));
        await send('resume');
      },
      () => send('run_now'),
      () => send('replay'),
      () => send('reconfigure', { ...document, round: { page_size: random.pick([1000, 2000, 4000]) } }),
      ...(document.reconcile ? [() => send('resync')] : []),
    ];
    for (;;) {
      const dueAt = performance.now() + random.between(0, 2 * gapMs);
      await this.#rig.until(() => !goesOn() || performance.now() > dueAt, Infinity);
      if (!goesOn()) return;
      await random.pick(actions)();
    }
  }

  async check() {
    const violations = [];
    for (const automation of new Set(this.#sent.map((each) => each.automation))) {
      const history = await this.#rig.api.all((client, paging) => client.history(automation, paging));
      violations.push(
        ...checkCommands(
          this.#sent.filter((each) => each.automation === automation),
          history,
          this.#doesExpire,
        ),
      );
    }
    return { counts: { commands: this.#sent.length }, violations };
  }
}
