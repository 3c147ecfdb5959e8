import type { AutomationKind } from './kind.js';
import type { ModelType } from './model.js';
import type { SinkPort } from './sink.js';
import type { SourcePort } from './source.js';

/** The default export of a module in `PAWL_PLUGINS`. Each entry's config type is checked by its own schema. */
export interface Plugin {
  sources?: SourcePort<never>[];
  sinks?: SinkPort<never>[];
  kinds?: AutomationKind<never>[];
  models?: ModelType<never>[];
}

/** Only gives the plugin its type. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
