import { bootstrapOperator } from '#access/tokens';
import { AutomationDocuments } from '#automation/commands/automation-documents';
import { CommandSender } from '#automation/commands/command-sender';
import { ensureCommandStream } from '#automation/commands/store/stream';
import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { retryUsersOf } from '#automation/drives/store/wake';
import { subjects } from '#bus/subjects';
import { catalog } from '#catalog/built-in';
import { ConnectionDocuments } from '#connections/connection-documents';
import { Vault } from '#connections/secrets';
import { SinkClient } from '#delivery/sink-client';
import { Documents } from '#documents/documents';
import { runService } from '#host/run-service';
import { IntakeSettings, readSettings } from '#host/settings';
import { ThreadDocuments } from '#threads/thread-documents';
import { Threads } from '#threads/threads';
import { AutomationsController } from './automations.controller.js';
import { DocumentsController } from './documents.controller.js';
import { EventsController } from './events.controller.js';
import { configureHttp } from './http.js';

export function serve(): Promise<void> {
  const settings = readSettings(IntakeSettings);
  return runService('intake', settings, async ({ database, bus, log }) => {
    if (!(await bootstrapOperator(database, settings.PAWL_BOOTSTRAP_TOKEN))) {
      throw new Error(
        "PAWL_BOOTSTRAP_TOKEN is not set: it becomes the first operator's token, and there is none yet",
      );
    }
    await ensureCommandStream(bus);
    const vault = new Vault(settings.PAWL_SECRET_KEY);
    const commands = new CommandSender(database, bus);
    const automations = new AutomationDocuments({
      database,
      catalog,
      commands,
      sinks: new SinkClient(bus),
      vault,
    });
    const connections = new ConnectionDocuments(database, vault, async (name) => {
      if (await database.transaction((each) => retryUsersOf(each, name)))
        bus.hint(subjects.slotsDue(ROUNDS_ROLE));
    });
    const documents = new Documents([connections, new ThreadDocuments(database, bus), automations]);
    return {
      controllers: [AutomationsController, EventsController, DocumentsController],
      provides: [documents, automations, commands, catalog, new Threads(database, bus)],
      configure: (app) => configureHttp(app.getHttpAdapter().getInstance(), database, log),
    };
  });
}
