import { SegmentedControl } from '@mantine/core';
import type { ActivityPoint } from 'pawl/client';
import { useMemo, useState } from 'react';
import { CALM_MS, useRead } from '../api/reading.js';
import { short } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Panel } from '../parts/page.js';
import { useQueryString } from '../shell/location.js';
import { Plot, type Series } from './plot.js';

const WINDOWS = ['15m', '1h', '24h'] as const;

export function Charts({ name }: { name: string }) {
  const [query, setQuery] = useQueryString();
  const window = WINDOWS.find((each) => each === query.get('window')) ?? '15m';
  const activity = useRead(['activity', name, window], (client) => client.activity(name, window), {
    every: CALM_MS,
    keep: true,
  });
  return (
    <Panel
      title="Activity"
      tools={
        <SegmentedControl
          aria-label="Period"
          data={[...WINDOWS]}
          value={window}
          onChange={(value) => setQuery({ window: value })}
        />
      }
    >
      <Loaded query={activity}>
        {({ points }) => (
          <div className="columns" style={{ gap: 0 }}>
            <Chart title="Items delivered a second" points={points} measure="rate" colour="--accent" />
            <Chart title="Lag, in items" points={points} measure="lag" colour="--warn" />
          </div>
        )}
      </Loaded>
    </Panel>
  );
}

function Chart({
  title,
  points,
  measure,
  colour,
}: {
  title: string;
  points: ActivityPoint[];
  measure: 'rate' | 'lag';
  colour: string;
}) {
  const [pointed, setPointed] = useState<number | null>(null);
  const series = useMemo(
    (): Series => [points.map(({ at }) => Date.parse(at) / 1000), points.map((point) => point[measure])],
    [points, measure],
  );
  const known = series[1].filter((value) => value !== null);
  const point = points[pointed ?? points.length - 1];
  const value = point?.[measure] ?? null;
  return (
    <div style={{ minWidth: 0 }}>
      <div className="row apart" style={{ padding: '12px 16px 0' }}>
        <h3 className="label" style={{ fontSize: 12, fontWeight: 540 }}>
          {title}
        </h3>
        <span className="small muted">
          {known.length === 0
            ? 'This source does not tell its lag'
            : `peak ${short(Math.max(...known))} · ${pointed === null || !point ? 'now' : new Date(point.at).toLocaleTimeString()} `}
          {value !== null && <b style={{ color: 'var(--text)' }}>{short(value)}</b>}
        </span>
      </div>
      <Plot series={series} colour={colour} onPoint={setPointed} />
    </div>
  );
}
