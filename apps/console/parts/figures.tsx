import type { ReactNode } from 'react';
import { short } from './format.js';
import type { Tone } from './status.js';

export function Figure({
  label,
  tone,
  note,
  children,
}: {
  label: string;
  tone?: Tone;
  note: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="panel" data-tone={tone}>
      <dt className="label">{label}</dt>
      <dd className={tone ? 'figure toned' : 'figure'}>{children}</dd>
      <dd className="muted small">{note}</dd>
    </div>
  );
}

/** The rate over the last half minute, from rates of ten seconds each. */
export const perSecond = (rates: number[]) =>
  `${short(rates.slice(-3).reduce((sum, rate) => sum + rate, 0) / 3)}/s`;

export function Sparkline({ values }: { values: number[] }) {
  const peak = Math.max(...values);
  const points = values
    .map((value, index) => `${index},${(25 - (23 * value) / (peak || 1)).toFixed(1)}`)
    .join(' ');
  const last = values.length - 1;
  return (
    <svg
      className="sparkline"
      viewBox={`0 0 ${last} 26`}
      preserveAspectRatio="none"
      aria-hidden="true"
      style={peak > 0 ? undefined : { color: 'var(--line)' }}
    >
      <polygon points={`0,26 ${points} ${last},26`} fill="currentColor" opacity={0.12} />
      <polyline
        points={points}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.5}
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
