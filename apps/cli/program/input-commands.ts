import { type Command, Option } from 'commander';
import type { ApplyOptions } from '../commands/apply.js';
import type { CatalogOptions } from '../commands/catalog.js';
import type { DeleteOptions } from '../commands/delete.js';
import type { EmitOptions } from '../commands/emit.js';
import type { OutputOptions } from '../terminal/output.js';
import { declare, FILES_HELP, KIND_HELP } from './declare.js';
import { once, repeated } from './option-values.js';

export function declareInputCommands(program: Command): void {
  program.commandsGroup('Declare:');

  declare(program, 'apply', 'Create or change documents; all are checked first', [
    'pawl apply -f examples/orders',
    'pawl apply -f connection.yaml -f sync.yaml --dry-run',
  ])
    .requiredOption('-f, --file <path>', FILES_HELP, repeated)
    .option('--dry-run', 'check and show what would change, but change nothing', false)
    .action(async (options: ApplyOptions) => {
      const { apply } = await import('../commands/apply.js');
      await apply(options);
    });

  declare(program, 'get', 'List documents, or print one as YAML', [
    'pawl get',
    'pawl get sync orders-to-table',
  ])
    .argument('[kind]', KIND_HELP)
    .argument('[name]', "the document's name")
    .action(async (kind: string | undefined, name: string | undefined, options: OutputOptions) => {
      const { get } = await import('../commands/get.js');
      await get(kind, name, options);
    });

  declare(program, 'delete', 'Delete a document that nothing uses', ['pawl delete sync orders-to-table'])
    .argument('<kind>', KIND_HELP)
    .argument('<name>', "the document's name")
    .option('--request-id <id>', "makes an automation's deletion safe to repeat", once)
    .action(async (kind: string, name: string, options: DeleteOptions) => {
      const { deleteDocument } = await import('../commands/delete.js');
      await deleteDocument(kind, name, options);
    });

  declare(program, 'catalog', 'List the kinds and ports, or show the keys of one', [
    'pawl catalog',
    'pawl catalog postgres.table',
    'pawl catalog --schema > pawl.schema.json',
  ])
    .argument('[name]', "a kind, a port, or a plugin's model type")
    .option('--schema', 'print the JSON Schema of all documents, for an editor', false)
    .action(async (name: string | undefined, options: CatalogOptions, command: Command) => {
      if (options.schema && name !== undefined) {
        command.error("error: option '--schema' takes no name; '--json' has the schema of one kind or port");
      }
      const { catalog } = await import('../commands/catalog.js');
      await catalog(name, options);
    });

  program.commandsGroup('Feed:');

  declare(program, 'emit', 'Append events to a thread; all are checked first', [
    'pawl emit orders -f events.jsonl',
    `echo '{"type":"order.placed","data":{"id":1}}' | pawl emit orders`,
    'tail -f orders.log | pawl emit orders --follow --data --type order.placed',
  ])
    .argument('<thread>', "the thread's name")
    .option('-f, --file <path>', 'JSON or JSON Lines; standard input when left out', once)
    .option('--data', "take each value as an event's data, not as a whole event", false)
    .option('--type <type>', "the events' type, with --data", once)
    .addOption(new Option('--follow', 'send standard input as it arrives').conflicts('file'))
    .action(async (thread: string, options: EmitOptions, command: Command) => {
      if (options.type !== undefined && !options.data) {
        command.error("error: option '--type <type>' needs '--data'; a whole event carries its own type");
      }
      const { emit } = await import('../commands/emit.js');
      await emit(thread, options);
    });
}
