import './editor.css';
import { Button } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { Collection, DocumentFinding, Json, StoredDocument } from 'pawl/client';
import { useMemo, useRef, useState } from 'react';
import { offsetOf } from '#client/yaml/locate';
import { useDocument } from '../api/reading.js';
import { several } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Failure, Notice } from '../parts/notice.js';
import { Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { type Mark, YamlEditor } from './code-mirror.js';
import { useDraft } from './drafts.js';
import { NextStep } from './next-step.js';
import { Preview } from './preview.js';
import { Review } from './review.js';
import { TEMPLATES } from './templates.js';
import { type Reading, readText, textOf, withMapped } from './text.js';
import { useKnowledge } from './use-knowledge.js';
import { findingsOf, useTrial } from './use-trial.js';

export interface EditorProps {
  collection: Collection;
  /** Left out for a new document. */
  name?: string;
  mayWrite: boolean;
}

const TYPING_PAUSE_MS = 350;

export default function Editor(props: EditorProps) {
  return props.name === undefined ? (
    <Workbench {...props} stored={TEMPLATES[props.collection]} />
  ) : (
    <Stored {...props} name={props.name} />
  );
}

function Stored(props: EditorProps & { name: string }) {
  const query = useDocument(props.collection, props.name);
  return (
    <Loaded query={query}>
      {(document: StoredDocument) => <Workbench {...props} stored={textOf(document)} />}
    </Loaded>
  );
}

function Workbench({ collection, name, mayWrite, stored }: EditorProps & { stored: string }) {
  const draft = useDraft(`${collection}/${name}`, stored);
  const [settled] = useDebouncedValue(draft.text, TYPING_PAUSE_MS);
  const reading = useMemo(() => readText(settled), [settled]);
  const value = reading.document?.value;
  // A stored secret reads as a mask, which would be refused, so such a document is not tried until it is edited.
  const isTried = mayWrite && (draft.isEdited || name === undefined || collection === 'automations');
  const check = useTrial(
    ['check', settled],
    value && isTried ? (client) => client.apply([value], { dryRun: true }) : undefined,
  );
  const isCurrent = settled === draft.text && !check.isFetching;
  const marks = useMemo(
    () => marksOf(reading, isTried ? findingsOf(check.error) : [], isTried ? check.data?.warnings : []),
    [reading, isTried, check.error, check.data],
  );
  const [samples, setSamples] = useState<Json[]>([]);
  const knowledge = { ...useKnowledge(mayWrite), samples };
  const editor = useRef<{ goTo(offset: number): void }>(null);
  const [stage, setStage] = useState<'editing' | 'reviewing' | 'applied'>('editing');
  const errors = marks.filter(({ severity }) => severity === 'error').length;
  const hasPreview = collection === 'automations' && mayWrite;

  const tools = mayWrite && (
    <>
      <output>
        {errors > 0 ? (
          <Status state="failed" label={several(errors, 'error')} />
        ) : (
          isTried && check.data && <Status state="succeeded" label="valid" />
        )}
      </output>
      {draft.isEdited && <Button onClick={draft.drop}>Revert</Button>}
      <Button
        variant="filled"
        disabled={!isCurrent || errors > 0 || (name !== undefined && !draft.isEdited)}
        onClick={() => setStage('reviewing')}
      >
        Review changes
      </Button>
    </>
  );
  return (
    <>
      {stage === 'applied' && name && hasPreview && !draft.isEdited && <NextStep name={name} />}
      {mayWrite && stored.includes('***') && collection !== 'automations' && (
        <Notice tone="info">
          Secrets are shown as ***. To change this document, write each of them out again.
        </Notice>
      )}
      <div className={hasPreview ? 'columns editing' : undefined}>
        <Panel title="Document" tools={tools}>
          <YamlEditor
            ref={editor}
            text={draft.text}
            marks={isCurrent ? marks : undefined}
            knowledge={knowledge}
            isReadOnly={!mayWrite}
            onChange={(text) => text === draft.text || draft.edit(text)}
          />
          {marks.length > 0 && (
            <div className="marks divided small">
              {marks.map(({ offset, severity, message }, index) => (
                <div key={index} data-tone={severity === 'error' ? 'bad' : 'warn'}>
                  <button type="button" className="plain wrap" onClick={() => editor.current?.goTo(offset)}>
                    <span className="toned strong">Line {settled.slice(0, offset).split('\n').length}</span>{' '}
                    {message}
                  </button>
                </div>
              ))}
            </div>
          )}
          {!findingsOf(check.error) && (
            <Failure error={check.error} title="The document could not be checked" />
          )}
        </Panel>
        {hasPreview && (
          <Preview
            name={name}
            text={settled}
            document={value}
            onSamples={setSamples}
            onMap={isCurrent && value ? (fields) => draft.edit(withMapped(draft.text, fields)) : undefined}
          />
        )}
      </div>
      {stage === 'reviewing' && value && (
        <Review
          collection={collection}
          name={name}
          base={draft.base}
          document={value}
          onClose={() => setStage('editing')}
          onApplied={() => {
            draft.drop();
            setStage('applied');
          }}
        />
      )}
    </>
  );
}

function marksOf(
  { document, slips }: Reading,
  errors: DocumentFinding[] = [],
  warnings: DocumentFinding[] = [],
): Mark[] {
  if (!document) return slips.map(({ offset, message }) => ({ offset, message, severity: 'error' }));
  const mark = (severity: Mark['severity']) => (finding: DocumentFinding) => ({
    offset: offsetOf(document, finding),
    message: [finding.path.join('.'), finding.message].filter(Boolean).join(': '),
    severity,
  });
  return [...errors.map(mark('error')), ...warnings.map(mark('warning'))];
}
