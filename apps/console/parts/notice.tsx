import { CircleAlert, CircleCheck, CircleHelp, Info, ShieldCheck, TriangleAlert } from 'lucide-react';
import type { Fault } from 'pawl/client';
import type { ReactNode } from 'react';
import type { Tone } from './status.js';

export const TONE_ICONS = {
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
  info: Info,
  doubt: CircleHelp,
  guard: ShieldCheck,
  none: Info,
};

export function Notice({ tone, title, children }: { tone: Tone; title?: ReactNode; children?: ReactNode }) {
  const Icon = TONE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <Icon />
      <div className="stack">
        {title && <div className="strong">{title}</div>}
        {children}
      </div>
    </div>
  );
}

export function FaultNotice({ fault, tone = 'bad' }: { fault: Fault; tone?: Tone }) {
  return (
    <Notice tone={tone} title={<code className="toned">{fault.code}</code>}>
      <p>{fault.message}</p>
    </Notice>
  );
}

/** A request's failure, which a screen reader announces. */
export function Failure({ error, title }: { error: Error | null; title?: string }) {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="bad" title={title}>
        <p>{error.message}</p>
      </Notice>
    </div>
  );
}
