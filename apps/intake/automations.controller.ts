import { Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Principal } from '#access/entities';
import { AutomationDocuments } from '#automation/commands/automation-documents';
import { CommandSender } from '#automation/commands/command-sender';
import { type Instruction, readInstruction } from '#automation/commands/domain/command';
import { statusOf } from '#automation/drives/status';
import { readStates } from '#automation/ledger/domain/states';
import { listEntries } from '#automation/ledger/store/list-entries';
import { Catalog } from '#plugin/catalog';
import { Problem } from '#client/problem';
import { Documents } from '#documents/documents';
import { Threads } from '#threads/threads';
import { API, BodyBytes, type Bytes, Caller } from './http.js';
import { CommandRequest, LedgerQuery, readJsonBody, readRequest } from './requests.js';

@Controller(`${API}/automations/:name`)
export class AutomationsController {
  constructor(
    private readonly automations: AutomationDocuments,
    private readonly documents: Documents,
    private readonly commands: CommandSender,
    private readonly threads: Threads,
    private readonly catalog: Catalog,
  ) {}

  @Post('commands')
  async command(
    @Caller() principal: Principal,
    @Param('name') automation: string,
    @Res({ passthrough: true }) reply: FastifyReply,
    @BodyBytes() body: Bytes,
  ) {
    const { command, input, request_id: requestId } = await readJsonBody(CommandRequest, body);
    const instruction = readInstruction(command, input, requestId);
    const vet = () => this.#vet(automation, instruction);
    const answer = await this.commands.send({ automation, instruction, principal, requestId, vet });
    void reply.status(answer.state === 'pending' ? 202 : 200);
    return answer;
  }

  @Get('commands/:requestId')
  outcome(@Param('name') name: string, @Param('requestId') requestId: string) {
    return this.commands.outcome(name, requestId);
  }

  @Get('status')
  async status(@Param('name') name: string) {
    return statusOf(this.threads, this.catalog, await this.automations.require(name));
  }

  @Get('ledger')
  async ledger(@Param('name') name: string, @Query() query: object) {
    const { state, key, after, limit } = readRequest(LedgerQuery, query);
    const { id } = await this.automations.require(name);
    return listEntries(this.threads.database, id, { states: readStates(state), key, after, limit });
  }

  async #vet(name: string, { command, input }: Instruction): Promise<void> {
    if (command !== 'install') await this.automations.require(name);
    if (command !== 'install' && command !== 'reconfigure') return;
    if (input.name !== name || !this.automations.kinds.includes(input.kind)) {
      throw new Problem(
        400,
        'invalid_input',
        `The input must be the document of an automation named "${name}".`,
      );
    }
    await this.documents.check([input]);
  }
}
