import { Match, type Msg } from '@nats-io/transport-node';
import { Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Principal } from '#access/entities';
import { authenticate } from '#access/tokens';
import { Commands } from '#automation/commands/commands';
import { subjects } from '#bus/subjects';
import { Database } from '#database/database';
import { OnPublicBus } from '#host/bus-transport';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller } from './http.js';
import { CommandMessage, CommandRequest, HistoryQuery, readJsonBody, readRequest } from './requests.js';

@Controller(`${API}/automations/:name/commands`)
export class CommandsController {
  constructor(
    private readonly commands: Commands,
    private readonly database: Database,
  ) {}

  @Post()
  async submit(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Res({ passthrough: true }) reply: FastifyReply,
    @BodyBytes() body: Bytes,
  ) {
    const answer = await this.commands.submit(
      caller,
      name,
      await readJsonBody(CommandRequest, body),
      reply.request.headers.traceparent as string | undefined,
    );
    void reply.status(answer.state === 'pending' ? 202 : 200);
    return answer;
  }

  @OnPublicBus(subjects.command)
  async receive({ headers, data }: Msg) {
    const header = (name: string) => headers?.get(name, Match.IgnoreCase) || undefined;
    const caller = await authenticate(this.database, header('authorization'));
    const { automation, ...body } = await readJsonBody(CommandMessage, [data]);
    return this.commands.submit(caller, automation, body, header('traceparent'));
  }

  @Get()
  history(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const { after, limit } = readRequest(HistoryQuery, query);
    return this.commands.history(caller, name, after, limit);
  }

  @Get(':requestId')
  outcome(@Caller() caller: Principal, @Param('name') name: string, @Param('requestId') requestId: string) {
    return this.commands.outcome(caller, name, requestId);
  }
}
