import { Button } from '@mantine/core';
import type { HealthIssue } from 'pawl/client';
import { useState } from 'react';
import { Link } from 'wouter';
import { whole } from './format.js';
import { TONE_ICONS } from './notice.js';
import { Panel } from './page.js';
import type { Tone } from './status.js';

const AT_FIRST = 4;
const AT_A_TIME = 25;

/** The server's remedies name commands. Where the ledger's page does it all, its own words are given. */
const KINDS: Record<HealthIssue['code'], { tone: Tone; inLedger?: boolean; remedy?: string }> = {
  service_down: { tone: 'bad' },
  drive_blocked: { tone: 'bad' },
  drive_overdue: { tone: 'bad' },
  command_stuck: { tone: 'bad' },
  drive_degraded: { tone: 'warn' },
  drive_backpressure: { tone: 'warn', inLedger: true },
  uncertain_items: {
    tone: 'doubt',
    inLedger: true,
    remedy: 'Look for each in the destination. Discard those that arrived, and replay the others.',
  },
  dead_items: {
    tone: 'bad',
    inLedger: true,
    remedy: 'See why in the ledger, correct the cause, then replay them.',
  },
};

/** `within` is the automation whose page this is. */
export function Issues({ issues, within }: { issues: HealthIssue[]; within?: string }) {
  const [shown, setShown] = useState(AT_FIRST);
  if (issues.length === 0) return null;
  const more = issues.length > shown && (
    <Button variant="subtle" onClick={() => setShown(shown + AT_A_TIME)}>
      Show more ({whole(issues.length - shown)})
    </Button>
  );
  return (
    <Panel title="Needs attention" tools={more}>
      <div className="divided">
        {issues.slice(0, shown).map((issue) => (
          <Issue
            key={`${issue.code} ${issue.automation ?? issue.message} ${issue.drive}`}
            issue={issue}
            isNamed={!within}
          />
        ))}
      </div>
    </Panel>
  );
}

function Issue({ issue, isNamed }: { issue: HealthIssue; isNamed: boolean }) {
  const { automation, drive, message } = issue;
  const { tone, inLedger, remedy = issue.remedy } = KINDS[issue.code];
  const Icon = TONE_ICONS[tone];
  const place = [isNamed && automation, drive !== 'main' && drive].filter(Boolean).join(' / ');
  return (
    <div className="issue" data-tone={tone}>
      <Icon />
      <div className="row apart">
        <div className="wrap" style={{ flex: '1 1 260px' }}>
          <p>
            {place && <span className="strong">{place}: </span>}
            {message}
          </p>
          <p className="muted small">
            {remedy
              .split(/(pawl [^.]+)/)
              .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}
          </p>
        </div>
        {automation && (inLedger || isNamed) && (
          <Button component={Link} href={`/automations/${automation}${inLedger ? '/ledger' : ''}`}>
            {inLedger ? 'Open ledger' : 'Open'}
          </Button>
        )}
      </div>
    </div>
  );
}
