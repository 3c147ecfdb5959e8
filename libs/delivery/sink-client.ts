import { type Bus, reachedNoOne } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Problem } from '#client/problem';
import { messageOf } from '#documents/domain/wording';
import { DELIVERED, NOT_SENT, type Outcome, type Trouble } from '#plugin/outcome';
import type { Rehearsal, SinkFinding, WriteItem } from '#plugin/sink';
import {
  encodeWrite,
  type FirstReport,
  outcomesOf,
  readTicket,
  ticketOf,
  type WriteHeader,
  type WriteReport,
} from './domain/wire.js';
import type { TicketRequest } from './sink-host.js';
import type { CheckRequest, RehearsalRequest } from './sinks.js';

export interface Written {
  outcomes: Outcome[];
  trouble: Trouble | null;
  /** Whether the host may hold the answers until it is told to `forget` them. */
  isKept: boolean;
}

/** A host answers within 1.5 s whatever the destination does, so a longer silence is the host's own. */
const SILENCE_MS = 5000;
const COLLECT_SILENCE_MS = 500;
const CHECK_MS = 30_000;

/** The other services' side of the sink host. */
export class SinkClient {
  constructor(private readonly bus: Bus) {}

  check(request: CheckRequest): Promise<SinkFinding[]> {
    return this.#inspect(subjects.sinkCheck, request);
  }

  rehearse(request: RehearsalRequest): Promise<Rehearsal> {
    return this.#inspect(subjects.sinkRehearse, request);
  }

  /**
   * One request for the page. If its answer is lost, items that may be sent again come back as not sent, and
   * those of an at-most-once sink as in flight, to be collected.
   */
  async write(header: WriteHeader, items: readonly WriteItem[], isOnce: boolean): Promise<Written> {
    const deadline = performance.now() + header.timeLeftMs;
    let wasTaken = false;
    try {
      const first = await this.bus.ask<FirstReport>(
        subjects.sinkWrite,
        encodeWrite(header, items),
        SILENCE_MS,
      );
      wasTaken = true;
      let report: WriteReport = first;
      while (report.running) {
        if (performance.now() > deadline + SILENCE_MS / 5)
          throw new Error("it did not finish by the round's deadline");
        report = await this.#ask(header.id, 'wait', SILENCE_MS);
      }
      return { outcomes: outcomesOf(report, items.length), trouble: report.trouble, isKept: first.isKept };
    } catch (error) {
      const neverArrived = !wasTaken && (reachedNoOne(error) || error instanceof Problem);
      const inFlight = (index: number): Outcome => ({
        status: 'waiting',
        reason: 'in_flight',
        ticket: ticketOf(header.id, index),
      });
      const cause = reachedNoOne(error) ? 'none is running' : messageOf(error);
      return {
        outcomes: items.map((_, index) => (isOnce && !neverArrived ? inFlight(index) : NOT_SENT)),
        trouble: {
          phase: 'degraded',
          code: 'sink_unavailable',
          message: `The sink service did not answer: ${cause}`,
        },
        isKept: true,
      };
    }
  }

  /** For each ticket its outcome so far; `gone` if no host has it, and nothing if its host did not answer. */
  async collect(tickets: readonly string[]): Promise<Map<string, Outcome | 'gone'>> {
    const collected = new Map<string, Outcome | 'gone'>();
    const writes = new Set(tickets.map((ticket) => readTicket(ticket).write));
    const reports = await Promise.all(
      [...writes].map(async (write) => {
        const report = await this.#ask(write, 'collect', COLLECT_SILENCE_MS).catch((error: unknown) =>
          reachedNoOne(error) ? ('gone' as const) : undefined,
        );
        return [
          write,
          report === 'gone' ? report : report?.running === false && new Map(report.exceptions),
        ] as const;
      }),
    );
    const byWrite = new Map(reports);
    for (const ticket of tickets) {
      const { write, index } = readTicket(ticket);
      const known = byWrite.get(write);
      if (known) collected.set(ticket, known === 'gone' ? known : (known.get(index) ?? DELIVERED));
    }
    return collected;
  }

  /** Lets the host drop a write whose answers are all committed. */
  forget(write: string): void {
    this.bus.hint(subjects.sinkTicket(write), 'forget' satisfies TicketRequest);
  }

  async #inspect<Answer>(subject: string, request: object): Promise<Answer> {
    try {
      return await this.bus.ask<Answer>(subject, request, CHECK_MS);
    } catch (error) {
      if (error instanceof Problem) throw error;
      const detail =
        'No sink service answered, so the destination could not be checked. Nothing was applied.';
      throw new Problem(503, 'sink_unavailable', detail);
    }
  }

  #ask(write: string, request: TicketRequest, timeoutMs: number): Promise<WriteReport> {
    return this.bus.ask(subjects.sinkTicket(write), Buffer.from(request), timeoutMs);
  }
}
