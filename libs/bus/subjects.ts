const INTERNAL = 'pawl.internal';

/** Every subject that Pawl uses. Clients can reach only those outside `pawl.internal`. */
export const subjects = {
  /** Events from any NATS client: one, or an array. */
  threadPublic: (thread: string) => `pawl.thread.${thread}`,
  /** Checked events from intake, one a line. Batches that carry ids have a subject of their own. */
  threadLines: (thread: string) => `${INTERNAL}.thread.${thread}.lines`,
  threadLinesWithIds: (thread: string) => `${INTERNAL}.thread.${thread}.ids`,
  /** JetStream repeats the headers of each stored message here, with its own subject at the end. */
  threadAppended: (thread: string) => `${INTERNAL}.appended.${thread}.>`,

  /** Commands from any NATS client. */
  command: 'pawl.command',
  commandLog: (automation: string) => `${INTERNAL}.command.${automation}`,
  /** Asks a dispatcher to apply an automation's commands now, and is answered when it has. */
  commandApply: `${INTERNAL}.dispatcher.apply`,

  slotsDue: (role: string) => `${INTERNAL}.slots.due.${role}`,
  slotsScheduled: `${INTERNAL}.slots.scheduled`,
  slotsFenced: `${INTERNAL}.slots.fenced`,

  ping: (service: string) => `${INTERNAL}.ping.${service}`,
  /** Every replica of every service answers. */
  rollCall: `${INTERNAL}.roll-call`,
  workerSamples: `${INTERNAL}.worker.samples`,
  workerCheck: `${INTERNAL}.worker.check`,
  workerPreview: `${INTERNAL}.worker.preview`,

  workerDryRun: `${INTERNAL}.worker.dry-run`,
  /** Runs that a person has commanded, and runs whose nested run has changed. */
  runsChanged: `${INTERNAL}.runs.changed`,
  runsEnded: `${INTERNAL}.runs.ended`,
  sinkMethod: `${INTERNAL}.sink.method`,
  sinkRehearse: `${INTERNAL}.sink.rehearse`,
  sinkWrite: `${INTERNAL}.sink.write`,
  sinkCheck: `${INTERNAL}.sink.check`,
  sinkTicket: (write: string) => `${INTERNAL}.sink.ticket.${write}`,
};

/** The thread that a `threadAppended` subject names. */
export function appendedThread(subject: string): string {
  return subject.split('.')[3]!;
}
