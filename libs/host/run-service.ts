import type { FastifyReply } from 'fastify';
import 'reflect-metadata';
import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { TerminusModule } from '@nestjs/terminus';
import { accessEntities } from '#access/entities';
import { Bus } from '#bus/bus';
import { Database } from '#database/database';
import { parseDuration } from '#documents/domain/duration';
import { LIMITS } from '#documents/domain/limits';
import { resourceEntity } from '#documents/store/resources';
import { startTracing, stopTracing } from '#telemetry/tracing';
import { asProblem } from './as-problem.js';
import { despiteOutages, whenReachable } from './await-servers.js';
import { BusTransport } from './bus-transport.js';
import { HealthController } from './health.controller.js';
import { createLogger, type Logger } from './logger.js';
import { observe } from './observe.js';
import { ProblemFilter, sendProblem } from './problem.filter.js';
import type { Settings } from './settings.js';
import { listenWhileStarting } from './starting-server.js';
import { Vitals } from './vitals.js';

export interface Host {
  database: Database;
  bus: Bus;
  log: Logger;
}

export interface Service extends Pick<ModuleMetadata, 'controllers'> {
  /** Use cases, which controllers receive by their class. */
  provides?: object[];
  configure?(app: NestFastifyApplication): void;
  /** Called once the service takes requests. */
  start?(): void;
  /** Called once it takes no more messages, while HTTP, Postgres and NATS are still open. */
  stop?(): Promise<void>;
}

const STOP_WITHIN_MS = 14_000;

@Module({})
class ServiceModule {}

/** Runs one service until it is told to stop, then ends the process. */
export async function runService(
  name: string,
  settings: Settings,
  build: (host: Host) => Service | Promise<Service>,
) {
  Object.assign(LIMITS, {
    requestBytes: settings.PAWL_MAX_REQUEST_BYTES,
    jsonDepth: settings.PAWL_MAX_JSON_DEPTH,
    slotsPerItem: settings.PAWL_DESTINATION_SLOTS_PER_ITEM,
    preparedBytes: settings.PAWL_PREPARED_BYTES_PER_ITEM,
    rowBytes: settings.PAWL_MAX_ROW_BYTES,
    retentionMs: parseDuration(settings.PAWL_RETENTION),
  } satisfies Partial<typeof LIMITS>);
  const log = createLogger(name, settings.PAWL_LOG_LEVEL);
  // As process 1 in a container, a service would ignore a signal for which it has no handler.
  const stopping = stopRequested();
  let isReady = false;
  void stopping.then((cause) => isReady || cause === 'disconnect' || process.exit(0));
  const starting = await listenWhileStarting(settings.PAWL_PORT, settings.PAWL_HOST);
  await startTracing(name);
  const [database, bus] = await Promise.all([
    whenReachable('PAWL_DATABASE_URL', log, () =>
      Database.open(settings.PAWL_DATABASE_URL, name, [...accessEntities, resourceEntity]),
    ),
    whenReachable('PAWL_NATS_URL', log, () =>
      Bus.open(settings.PAWL_NATS_URL, name, settings.PAWL_STREAM_REPLICAS),
    ),
  ]);
  const vitals = new Vitals(database, bus);
  const service = await despiteOutages(log, async () => build({ database, bus, log }));
  const app = await NestFactory.create<NestFastifyApplication>(
    {
      module: ServiceModule,
      imports: [TerminusModule.forRoot({ logger: false })],
      controllers: [HealthController, ...(service.controllers ?? [])],
      providers: [database, bus, vitals, ...(service.provides ?? [])].map((useValue) => ({
        provide: useValue.constructor,
        useValue,
      })),
    },
    new FastifyAdapter({
      requestTimeout: 300_000,
      // A request on a connection that is still open is served. Fastify's own refusal is not one that clients can read.
      return503OnClosing: false,
      frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) =>
        void sendProblem(reply, asProblem(error, log)),
      routerOptions: { maxParamLength: 1000 },
    }),
    { logger: false, bodyParser: false, abortOnError: false },
  );
  app.useGlobalFilters(new ProblemFilter(log));
  const transport = new BusTransport(bus, name, log);
  app.connectMicroservice({ strategy: transport }, { inheritAppConfig: true });
  observe(app.getHttpAdapter().getInstance(), name, vitals);
  service.configure?.(app);
  await app.startAllMicroservices();
  await app.init();
  await starting.close();
  await app.listen(starting.port, settings.PAWL_HOST);
  isReady = true;
  service.start?.();
  log.info({ url: await app.getUrl() }, 'Ready');

  log.info({ cause: await stopping }, 'Stopping');
  setTimeout(() => {
    log.error('Could not stop in time');
    process.exit(1);
  }, STOP_WITHIN_MS);
  vitals.isDraining = true;
  await transport.close();
  await service.stop?.();
  // Closing waits for every connection, and by itself ends only those that are idle at that moment.
  setInterval(() => app.getHttpServer().closeIdleConnections(), 50);
  await app.close();
  await Promise.allSettled([bus.close(), database.close(), stopTracing()]);
  log.info('Stopped');
  process.exit(0);
}

/** A signal, or the end of the supervisor that spawned this process with an IPC channel. */
function stopRequested(): Promise<string> {
  return new Promise((resolve) => {
    for (const cause of ['SIGTERM', 'SIGINT', 'disconnect']) process.on(cause, () => resolve(cause));
    if (process.connected === false) resolve('disconnect');
  });
}
