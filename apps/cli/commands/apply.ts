import { applyDocuments, loadDocuments } from '../documents/apply-files.js';
import { connect } from '../server.js';
import { note, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { appliedView } from '../views/documents.js';
import { findingView } from '../views/failure.js';

export interface ApplyOptions {
  file: string[];
  dryRun: boolean;
  json: boolean;
}

export async function apply({ file, dryRun, json }: ApplyOptions): Promise<void> {
  const loaded = await loadDocuments(file, process.env);
  const client = connect();
  const { items, warnings } = await during(dryRun ? 'Checking' : 'Applying', () =>
    applyDocuments(client, loaded, dryRun),
  );
  if (json) return printJson({ items, warnings, dry_run: dryRun });
  for (const warning of warnings) note(...findingView(warning, `${paint.yellow('warning:')} `));
  print(...appliedView(items, dryRun), ...(dryRun ? [paint.dim('Dry run: nothing was changed.')] : []));
}
