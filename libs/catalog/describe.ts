import { commandsOf } from '#automation/commands/domain/command';
import { automationSchema } from '#automation/kinds/domain/check-automation';
import type { CatalogAnswer } from '#client/answers';
import type { JsonObject } from '#expression/json';
import type { Catalog } from '#plugin/catalog';

export function describeCatalog({ kinds, sources, sinks, models }: Catalog): CatalogAnswer {
  const describe = (port: { name: string; description: string; configSchema: object }) => {
    return { name: port.name, description: port.description, config_schema: port.configSchema as JsonObject };
  };
  return {
    kinds: [...kinds.values()].map((kind) => {
      const { name, description } = kind;
      return { name, description, input_schema: automationSchema(kind) as JsonObject, ...commandsOf(kind) };
    }),
    model_types: [...models.values()].map(({ name, description, configSchema = null, methods }) => ({
      name,
      description,
      config_schema: configSchema as JsonObject | null,
      methods: Object.entries(methods).map(([method, { description = '', inputs = null }]) => ({
        name: method,
        description,
        input_schema: inputs as JsonObject | null,
      })),
    })),
    ports: [
      ...[...sources.values()].map((port) => ({ ...describe(port), role: 'source' as const })),
      ...[...sinks.values()].map((port) => {
        const { delivery, input_shape, operations } = port;
        return {
          ...describe(port),
          role: 'sink' as const,
          delivery,
          input_shape,
          operations: [...operations],
        };
      }),
    ],
  };
}
