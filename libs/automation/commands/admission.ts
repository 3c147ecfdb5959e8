import { lacksGrant, notFound, rankOf } from '#access/domain/level';
import { requirePrincipal } from '#access/principals';
import { requireLevel, standingOf } from '#access/rights';
import { Problem } from '#client/problem';
import type { Queryable } from '#database/statement';
import { checkUses, NO_BATCH } from '#documents/check-uses';
import type { Finding } from '#documents/domain/finding';
import { located, refusal } from '#documents/domain/refusal';
import type { Use } from '#documents/domain/use';
import type { Catalog } from '#plugin/catalog';
import { type AutomationDocument, blueprintOf } from '../kinds/domain/blueprint.js';
import type { Automation } from './domain/automation.js';
import { type Instruction, levelOf } from './domain/command.js';
import { objection } from './domain/decide.js';
import { protectedChanges } from './domain/protected.js';
import { wiringOf } from './domain/wiring.js';

/**
 * Who may send what. Intake asks before it appends a command, and the dispatcher asks again in the
 * transaction that applies it, because grants, the subject and the document may all have changed in between.
 */
export class Admission {
  constructor(
    private readonly on: Queryable,
    private readonly catalog: Catalog,
  ) {}

  /** Throws unless the principal may send the command. `stored` is the automation, if it exists. */
  async command(
    principal: string,
    name: string,
    instruction: Instruction,
    stored: Automation | undefined,
  ): Promise<void> {
    if (!stored && instruction.command === 'install') return;
    if (!stored) throw notFound('automations', name);
    await requireLevel(this.on, principal, levelOf(instruction), { collection: 'automations', name });
    if (instruction.command === 'set_execution_identity')
      await this.#identity(principal, instruction.input.principal, stored);
  }

  /** Throws unless the principal may put the document in force. */
  async requireDocument(
    principal: string,
    document: AutomationDocument,
    stored: Automation | undefined,
  ): Promise<void> {
    const findings = await this.document(principal, document, stored);
    if (findings.length > 0) throw refusal(located(findings), [document]);
  }

  /** What keeps the principal from putting the document in force. */
  async document(
    principal: string,
    document: AutomationDocument,
    stored: Automation | undefined,
    batch = NO_BATCH,
  ): Promise<Finding[]> {
    const blueprint = blueprintOf(this.catalog, document);
    const findings = await checkUses(this.on, principal, blueprint.references, batch);
    if (!stored || findings.length > 0) return findings;
    const objected = objection(stored, document, wiringOf(blueprint));
    if (objected) return [objected];
    if (stored.subject === principal) return [];
    return [
      ...protectedChanges(this.catalog, stored, document),
      ...(await this.#subject(stored.subject, blueprint.references)),
    ];
  }

  async #subject(subject: string, uses: readonly Use[]): Promise<Finding[]> {
    if ((await requirePrincipal(this.on, subject)).operator) return [];
    const findings: Finding[] = [];
    for (const use of uses) {
      if (((await standingOf(this.on, subject, use))?.rank ?? 0) >= rankOf(use.level)) continue;
      findings.push({
        path: use.path,
        code: 'forbidden',
        message: `the execution subject ${lacksGrant(subject, use.level, use)}`,
      });
    }
    return findings;
  }

  async #identity(principal: string, subject: string, { document }: Automation): Promise<void> {
    if (subject !== principal && !(await requirePrincipal(this.on, principal)).operator) {
      throw new Problem(
        403,
        'forbidden',
        'Only an operator may make someone other than themselves the execution subject.',
      );
    }
    const findings = await this.#subject(subject, blueprintOf(this.catalog, document).references);
    if (findings.length > 0)
      throw new Problem(
        403,
        'forbidden',
        ['Nothing was changed:', ...findings.map(({ message }) => message)].join('\n'),
      );
  }
}
