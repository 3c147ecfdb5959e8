import { quote } from '#documents/domain/wording';
import { Failure } from '../failure.js';
import { type PagedOptions, printPaged } from '../paged.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { recordsView, versionsView } from '../views/data.js';

export async function data(model: string, name: string | undefined, options: PagedOptions): Promise<void> {
  const client = connect();
  await printPaged(
    async (paging) => {
      const page = await client.data(model, { ...paging, name });
      if (name === undefined || paging.after !== undefined || page.items.length > 0) return page;
      throw new Failure('not_found', `The model ${model} has no record named ${quote(name)}.`, {
        hint: `\`pawl data ${model}\` lists its records.`,
      });
    },
    options,
    (records) => {
      if (records.length === 0) return [`The model ${inert(model)} has no records.`];
      return (name === undefined ? recordsView : versionsView)(records, Date.now());
    },
  );
}
