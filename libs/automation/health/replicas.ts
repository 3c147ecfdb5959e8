import type { Principal } from '#access/entities';
import { type Bus, readBody } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { ServiceReplica } from '#client/watch-answers';

/** Nothing says how many will answer, so the roll call always lasts this long. */
const ROLL_CALL_MS = 500;

/** The replicas that answer now, by service and age. */
export async function listReplicas(bus: Bus, { operator }: Principal): Promise<ServiceReplica[]> {
  const replicas: ServiceReplica[] = [];
  const replies = await bus.nats.requestMany(subjects.rollCall, '', {
    strategy: 'timer',
    maxWait: ROLL_CALL_MS,
  });
  for await (const reply of replies) replicas.push(readBody<{ answer: ServiceReplica }>(reply).answer);
  return replicas
    .map((replica) => (operator ? replica : { ...replica, instance: null }))
    .sort((a, b) => a.service.localeCompare(b.service) || a.started_at.localeCompare(b.started_at));
}
