import type { Fault, HealthIssue, Phase } from '#client/answers';

export interface DriveFacts {
  automation: string;
  drive: string;
  phase: Phase;
  lastError: Fault | null;
  dead: number;
  uncertain: number;
  /** How long it has been due without a worker, if that is too long. */
  overdueSeconds: number | null;
}

export interface StuckCommand {
  automation: string;
  requestId: string;
  seconds: number;
}

const WORST_FIRST: HealthIssue['code'][] = [
  'service_down',
  'drive_blocked',
  'drive_overdue',
  'command_stuck',
  'drive_degraded',
  'drive_backpressure',
  'uncertain_items',
  'dead_items',
];

const WITHOUT: Record<string, string> = {
  dispatcher: 'commands are not applied, and idle automations are not woken',
  worker: 'nothing is read or delivered',
  sink: 'nothing is delivered',
};

export const WATCHED_SERVICES = Object.keys(WITHOUT);

const items = (count: number, state: string) =>
  count === 1 ? `1 item is ${state}` : `${count} items are ${state}`;

function unblocking(name: string, { code }: Fault): string {
  if (code === 'source_gap')
    return `Restore what was lost and run: pawl resume ${name}. Or accept the gap and run: pawl resync ${name}`;
  if (code === 'mass_delete')
    return `Check the source. If the records are really gone, run: pawl run-now ${name} --drive reconcile --confirm`;
  if (code === 'source_truncated')
    return `Empty the destination too, or keep its records. Then run: pawl resume ${name}`;
  if (code === 'start_unsupported') return `Read the source from its start: pawl resync ${name}`;
  if (code === 'access_revoked')
    return `Give the grant again, or choose another subject: pawl set-identity ${name} <principal>`;
  if (code === 'credentials_refused')
    return `Apply the connection with working credentials, or run: pawl resume ${name}`;
  return `Correct the cause, then run: pawl resume ${name}`;
}

function driveIssues({
  automation,
  drive,
  phase,
  lastError,
  dead,
  uncertain,
  overdueSeconds,
}: DriveFacts): HealthIssue[] {
  const issues: HealthIssue[] = [];
  const raise = (code: HealthIssue['code'], message: string, remedy: string) =>
    issues.push({ code, automation, drive, message, remedy });
  const ledger = `pawl ledger ${automation}`;
  if (phase === 'blocked') raise('drive_blocked', lastError!.message, unblocking(automation, lastError!));
  if (phase === 'degraded')
    raise(
      'drive_degraded',
      lastError!.message,
      'Correct that cause. The drive keeps its place and goes on by itself.',
    );
  if (phase === 'backpressure') {
    raise(
      'drive_backpressure',
      lastError!.message,
      `Correct what the items fail on, or raise round.max_unresolved. See: ${ledger}`,
    );
  }
  if (overdueSeconds !== null && phase !== 'paused') {
    raise(
      'drive_overdue',
      `It has been due for ${overdueSeconds}s, and no worker has taken it.`,
      'Start a worker, or add more: pawl serve worker',
    );
  }
  if (uncertain > 0) {
    const choice = `If one arrived, run: pawl discard ${automation} --key <key>. If not: pawl replay ${automation} --key <key>`;
    raise(
      'uncertain_items',
      `${items(uncertain, 'uncertain')}, and later changes of the same records wait.`,
      `Look in the destination for those of: ${ledger} --state uncertain. ${choice}`,
    );
  }
  if (dead > 0)
    raise(
      'dead_items',
      `${items(dead, 'dead')}.`,
      `See why with: ${ledger}. Correct the cause, then run: pawl replay ${automation}`,
    );
  return issues;
}

export function issuesOf(
  drives: DriveFacts[],
  stuck: StuckCommand[],
  servicesDown: string[] = [],
): HealthIssue[] {
  const issues: HealthIssue[] = [
    ...servicesDown.map((service) => ({
      code: 'service_down' as const,
      automation: null,
      drive: null,
      message: `No ${service} answers, so ${WITHOUT[service]}.`,
      remedy: `Start one, and read its log if it stops: pawl serve ${service}`,
    })),
    ...drives.flatMap(driveIssues),
    ...stuck.map(({ automation, requestId, seconds }) => ({
      code: 'command_stuck' as const,
      automation,
      drive: null,
      message: `The command ${JSON.stringify(requestId)} has been pending for ${seconds}s, and later ones wait behind it.`,
      remedy:
        'Start a dispatcher, or read its log for why it fails. The command is kept, so do not send it under a new request id.',
    })),
  ];
  return issues.sort((a, b) => WORST_FIRST.indexOf(a.code) - WORST_FIRST.indexOf(b.code));
}
