import type { Fault, Health, HealthIssue } from '#client/answers';
import { clip, counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { paragraphs } from '../terminal/table.js';

const LONGEST_MESSAGE = 1000;

/** These can pass without a person. */
const PASSING = new Set<HealthIssue['code']>(['drive_degraded', 'drive_backpressure', 'drive_overdue']);

export function healthView({ healthy, issues }: Health): string[] {
  const verdict = healthy ? paint.green('Healthy') : paint.red('Unhealthy');
  const detail = issues.length > 0 ? counted(issues.length, 'issue') : 'nothing needs attention';
  return paragraphs([issuesView(issues), [`${verdict}: ${detail}.`]]);
}

/** An issue that several automations report, such as a service that is down, is shown once. */
export function issuesView(issues: HealthIssue[]): string[] {
  const distinct = new Map(issues.map((issue) => [JSON.stringify(issue), issue]));
  return [...distinct.values()].flatMap((issue) => {
    const { automation, drive, code, remedy } = issue;
    const place = (automation ?? 'system') + (drive === null ? '' : `, drive ${drive}`);
    const color = PASSING.has(code) ? paint.yellow : paint.red;
    return [`${color(`${inert(place)}:`)} ${faultText(issue)}`, `  ${paint.cyan('→')} ${inert(remedy)}`];
  });
}

export function faultText({ code, message }: Fault): string {
  return `${inert(clip(message, LONGEST_MESSAGE))} ${paint.dim(`(${inert(code)})`)}`;
}
