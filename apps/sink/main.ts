import { fencesHold } from '#automation/drives/store/drives';
import { loadCatalog } from '#catalog/load';
import { ConnectionClients } from '#connections/clients';
import { Vault } from '#connections/secrets';
import { Batcher } from '#database/batcher';
import type { Fence } from '#delivery/domain/wire';
import { SinkHost } from '#delivery/sink-host';
import { Sinks } from '#delivery/sinks';
import { runService } from '#host/run-service';
import { readSettings, SettingsWithSecretKey } from '#host/settings';
import { MethodHost } from '#models/host/method-host';
import { Threads } from '#threads/threads';
import { SinkController } from './sink.controller.js';

export async function serve(): Promise<void> {
  const settings = readSettings(SettingsWithSecretKey);
  const catalog = await loadCatalog(settings.PAWL_PLUGINS);
  return runService('sink', settings, ({ database, bus }) => {
    const clients = new ConnectionClients(new Vault(settings), database);
    const sinks = new Sinks(catalog, clients, { threads: new Threads(database, bus) });
    const checks = new Batcher((fences: Fence[]) => fencesHold(database, fences));
    const host = new SinkHost(bus, catalog, sinks, (fence) => checks.add(fence));
    return {
      controllers: [SinkController],
      provides: [host, sinks, new MethodHost(database, catalog, clients)],
      stop: () => host.stop(),
    };
  });
}
