import { Grants } from '#access/grants';
import { Principals } from '#access/principals';
import { bootstrapOperator } from '#access/tokens';
import { AutomationDocuments } from '#automation/commands/automation-documents';
import { CommandSender } from '#automation/commands/command-sender';
import { Commands } from '#automation/commands/commands';
import { ensureCommandStream } from '#automation/commands/store/stream';
import { recheckSubject } from '#automation/drives/store/subject';
import { retryUsersOf } from '#automation/drives/store/wake';
import { Previews } from '#automation/previews/previews';
import { subjects } from '#bus/subjects';
import { loadCatalog } from '#catalog/load';
import { ConnectionDocuments } from '#connections/connection-documents';
import { resealing } from '#connections/resealing';
import { Vault } from '#connections/secrets';
import { SinkClient } from '#delivery/sink-client';
import { Documents } from '#documents/documents';
import { runService } from '#host/run-service';
import { IntakeSettings, readSettings } from '#host/settings';
import { ModelDocuments } from '#models/model-documents';
import { ThreadDocuments } from '#threads/thread-documents';
import { Threads } from '#threads/threads';
import { Webhooks } from '#threads/webhooks';
import { WorkflowDocuments } from '#workflow/graph/workflow-documents';
import { RunLog } from '#workflow/runs/run-log';
import { Runs } from '#workflow/runs/runs';
import { AccessController } from './access.controller.js';
import { AutomationsController } from './automations.controller.js';
import { CommandsController } from './commands.controller.js';
import { DocumentsController } from './documents.controller.js';
import { EventsController } from './events.controller.js';
import { HooksController } from './hooks.controller.js';
import { configureHttp } from './http.js';
import { OpenApiController } from './openapi/openapi.controller.js';
import { RunsController } from './runs.controller.js';

const controllers = [
  OpenApiController,
  AccessController,
  AutomationsController,
  CommandsController,
  EventsController,
  RunsController,
  HooksController,
  DocumentsController,
];

export async function serve(): Promise<void> {
  const settings = readSettings(IntakeSettings);
  const catalog = await loadCatalog(settings.PAWL_PLUGINS);
  return runService('intake', settings, async ({ database, bus, log }) => {
    if (!(await bootstrapOperator(database, settings.PAWL_BOOTSTRAP_TOKEN))) {
      throw new Error(
        "PAWL_BOOTSTRAP_TOKEN is not set: it becomes the first operator's token, and there is none yet",
      );
    }
    await ensureCommandStream(bus);
    const vault = new Vault(settings);
    const sender = new CommandSender(database, bus, catalog);
    const automations = new AutomationDocuments({
      database,
      bus,
      catalog,
      commands: sender,
      sinks: new SinkClient(bus),
      vault,
    });
    const connections = new ConnectionDocuments(database, vault, retryUsersOf);
    const documents = new Documents(database, [
      connections,
      new ThreadDocuments(database, bus, vault),
      new ModelDocuments(database, catalog),
      new WorkflowDocuments(database, catalog),
      automations,
    ]);
    const threads = new Threads(database, bus);
    return {
      ...resealing(database, vault, log),
      controllers,
      provides: [
        catalog,
        documents,
        new Commands(database, catalog, sender, documents),
        new Previews(database, bus, catalog, documents, automations),
        new Runs(new RunLog(database, bus)),
        new Principals(database),
        new Grants(database, recheckSubject, (ids) => bus.hint(subjects.slotsFenced, JSON.stringify(ids))),
        threads,
        new Webhooks(threads, vault, log),
      ],
      configure: (app) => configureHttp(app.getHttpAdapter().getInstance(), database, log),
    };
  });
}
