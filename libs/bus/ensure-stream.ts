import { JetStreamApiCodes, type StreamConfig } from '@nats-io/jetstream';
import { type Bus, isJetStreamError } from './bus.js';

/** Creates the stream, or brings an existing one to this config. */
export async function ensureStream(
  bus: Bus,
  config: Partial<StreamConfig> & { name: string },
): Promise<void> {
  try {
    await bus.manager.streams.update(config.name, config);
  } catch (error) {
    if (!isJetStreamError(error, JetStreamApiCodes.StreamNotFound)) throw error;
    await bus.manager.streams.add({ ...config, num_replicas: bus.replicas });
  }
}
