import {
  Ban,
  Check,
  CircleDashed,
  CircleHelp,
  Clock,
  CornerDownRight,
  Hand,
  Loader,
  type LucideIcon,
  OctagonX,
  Pause,
  Play,
  RotateCw,
  ShieldCheck,
  TriangleAlert,
  X,
} from 'lucide-react';
import type { LedgerCounts } from 'pawl/client';
import { short } from './format.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'doubt' | 'guard' | 'none';

/** Each has a word and an icon, so that none is told by its colour alone. */
export const LOOKS = {
  active: ['good', Play],
  paused: ['none', Pause],
  degraded: ['warn', TriangleAlert],
  backpressure: ['warn', Hand],
  blocked: ['bad', OctagonX],
  retrying: ['warn', RotateCw],
  waiting: ['info', Clock],
  uncertain: ['doubt', CircleHelp],
  dead: ['bad', X],
  delivered: ['good', Check],
  skipped: ['none', CornerDownRight],
  superseded: ['none', CornerDownRight],
  discarded: ['none', Ban],
  applied: ['good', Check],
  refused: ['bad', X],
  pending: ['none', CircleDashed],
  running: ['info', Loader],
  suspended: ['warn', Hand],
  approval: ['warn', Hand],
  succeeded: ['good', Check],
  failed: ['bad', X],
  cancelled: ['none', Ban],
  guarded: ['guard', ShieldCheck],
} satisfies Record<string, [Tone, LucideIcon]>;

export type State = keyof typeof LOOKS;

export function Status({ state, label }: { state: State; label?: string }) {
  const [tone, Icon] = LOOKS[state];
  return (
    <span className="status" data-tone={tone}>
      <Icon />
      {label ?? state}
    </span>
  );
}

export const openCount = ({ retrying, waiting, uncertain, dead }: LedgerCounts) =>
  retrying + waiting + uncertain + dead;

export function LedgerChips({ counts }: { counts: LedgerCounts }) {
  const states = (['uncertain', 'dead', 'retrying', 'waiting'] as const).filter((state) => counts[state] > 0);
  if (states.length === 0) return <span className="muted">Clear</span>;
  return (
    <span className="row" style={{ gap: 4 }}>
      {states.map((state) => (
        <Status key={state} state={state} label={`${short(counts[state])} ${state}`} />
      ))}
    </span>
  );
}
