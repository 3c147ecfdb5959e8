import { DEFAULT_TIMEOUT_MS } from '#client/transport';
import { applyDocuments, NOTHING_APPLIED } from '../documents/apply-files.js';
import { loadDocuments } from '../documents/load.js';
import { connect } from '../server.js';
import { note, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { appliedView } from '../views/documents.js';
import { warningView } from '../views/failure.js';

export interface ApplyOptions {
  file: string[];
  dryRun: boolean;
  json: boolean;
}

/** Installing an automation takes about a tenth of this. */
const PATIENCE_PER_DOCUMENT_MS = 60;

export async function apply({ file, dryRun, json }: ApplyOptions): Promise<void> {
  const loaded = await loadDocuments(file, process.env, NOTHING_APPLIED);
  const client = connect(DEFAULT_TIMEOUT_MS + loaded.documents.length * PATIENCE_PER_DOCUMENT_MS);
  const { items, warnings } = await during(dryRun ? 'Checking' : 'Applying', () =>
    applyDocuments(client, loaded, dryRun),
  );
  if (json) return printJson({ items, warnings, dry_run: dryRun });
  for (const warning of warnings) note(...warningView(warning));
  print(
    appliedView(items, dryRun).join('\n'),
    ...(dryRun ? [paint.dim('Dry run: nothing was changed.')] : []),
  );
}
