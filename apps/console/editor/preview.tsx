import { Button, SegmentedControl } from '@mantine/core';
import { FlaskConical } from 'lucide-react';
import {
  type Client,
  type Json,
  type JsonObject,
  memberOf,
  type PreviewAnswer,
  type PreviewResult,
} from 'pawl/client';
import { useEffect, useState } from 'react';
import { JsonCode } from '../parts/code.js';
import { Empty } from '../parts/empty.js';
import { moment } from '../parts/format.js';
import { Placeholder } from '../parts/loaded.js';
import { Failure, FaultNotice, Notice } from '../parts/notice.js';
import { Facts, Labelled, Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { useQueryString } from '../shell/location.js';
import { SuggestedMap } from './suggested-map.js';
import { findingsOf, useTrial } from './use-trial.js';

const SAMPLES = 5;

const ORIGINS = [
  { value: 'ledger', label: 'Failed items' },
  { value: 'source', label: 'Source' },
];

interface Props {
  name?: string;
  text: string;
  /** Left out while the text is no document. */
  document?: JsonObject;
  onSamples: (samples: Json[]) => void;
  onMap?: (fields: Record<string, string>) => void;
}

/** Payloads of every cause, so that a fix for one is seen beside the others. The chosen cause comes first. */
async function failedPayloads(client: Client, name: string, chosen: string | null): Promise<Json[]> {
  const groups = (await client.ledgerCauses(name)).items
    .filter(({ state }) => state === 'dead' || state === 'retrying')
    .sort((a, b) => Number(b.cause === chosen) - Number(a.cause === chosen))
    .slice(0, SAMPLES);
  const limit = Math.floor(SAMPLES / groups.length);
  const pages = await Promise.all(
    groups.map(({ state, cause }) => client.ledger(name, { state, cause, limit })),
  );
  return pages
    .flatMap(({ items }) => items.map(({ payload }) => payload))
    .filter((payload) => payload !== null);
}

export function Preview({ name, text, document, onSamples, onMap }: Props) {
  const [query] = useQueryString();
  const failed = useTrial(['failed', name], (client) =>
    name ? failedPayloads(client, name, query.get('cause')) : Promise.resolve([]),
  );
  const [origin, setOrigin] = useState('ledger');
  const [calledFor, setCalledFor] = useState<string | null>(null);
  const hasFailed = Boolean(failed.data?.length);
  const samples = hasFailed && origin === 'ledger' ? failed.data : undefined;
  const call = calledFor === text;
  const preview = useTrial(
    ['preview', text, samples !== undefined, call],
    document && !failed.isPending
      ? (client) => client.preview({ document, samples, limit: SAMPLES, call })
      : undefined,
  );
  const [answer, setAnswer] = useState<PreviewAnswer>();
  if (preview.data && preview.data !== answer) setAnswer(preview.data);
  useEffect(() => answer && onSamples(answer.samples), [answer, onSamples]);

  const isStale = !document || preview.isError;
  const passing = answer?.results.filter(({ error }) => !error).length ?? 0;
  const tools = (
    <>
      <output>
        {isStale ? (
          <Status state="paused" label="waits for a valid document" />
        ) : (
          Boolean(answer?.results.length) && (
            <Status
              state={passing === answer!.results.length ? 'succeeded' : 'failed'}
              label={`${passing} of ${answer!.results.length} pass`}
            />
          )
        )}
      </output>
      {memberOf(document?.transform, 'call') !== undefined && (
        <Button
          title="Runs transform.call for each sample, which reaches the outside"
          disabled={call}
          onClick={() => setCalledFor(text)}
        >
          Run the call
        </Button>
      )}
      {hasFailed && (
        <SegmentedControl aria-label="Take samples from" data={ORIGINS} value={origin} onChange={setOrigin} />
      )}
    </>
  );
  return (
    <div className="stack">
      {answer && (
        <SuggestedMap
          suggested={answer.suggested_map}
          map={memberOf(document?.transform, 'map')}
          onMap={onMap}
        />
      )}
      <Panel title="Preview" tools={tools}>
        {preview.error && !findingsOf(preview.error) && (
          <div className="padded">
            <Failure error={preview.error} />
          </div>
        )}
        {!answer && !isStale && <Placeholder />}
        {((!answer && isStale) || answer?.samples.length === 0) && (
          <Empty
            icon={FlaskConical}
            title={answer ? 'The source has nothing to sample' : 'Real samples show here'}
          >
            {answer
              ? 'Once it holds a record, that shows here beside what the sink would get.'
              : 'Name a source and a sink that exist, and each edit is tried on real records. Nothing is written.'}
          </Empty>
        )}
        <div className="divided">
          {answer?.samples.map((sample, index) => (
            <Sample key={index} payload={sample} result={answer.results[index]!} />
          ))}
          {answer && answer.firings.length > 0 && (
            <div className="padded">
              <Labelled label="Next firings">
                <Facts
                  facts={answer.firings.map(({ schedule, due_at }, index) => [
                    `${index + 1}. ${schedule}`,
                    moment(due_at),
                  ])}
                />
              </Labelled>
            </div>
          )}
        </div>
      </Panel>
    </div>
  );
}

function Sample({ payload, result: { output, skipped, error } }: { payload: Json; result: PreviewResult }) {
  const record = error ? error.record : output;
  return (
    <div className="columns sample">
      <Labelled label="Payload">
        <JsonCode value={payload} />
      </Labelled>
      <Labelled label="Output">
        {error && <FaultNotice fault={error} />}
        {skipped && <Notice tone="none">The filter skips it.</Notice>}
        {record !== undefined && <JsonCode value={record} />}
      </Labelled>
    </div>
  );
}
