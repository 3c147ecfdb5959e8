import './automation.css';
import { ArrowRightFromLine, ArrowRightToLine, Clock, type LucideIcon, Shuffle } from 'lucide-react';
import { type AutomationStatus, type Json, memberOf, type StoredDocument } from 'pawl/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { listIn, objectIn } from '#client/json-parts';
import { useCatalog, useDocument } from '../api/reading.js';
import { brief, several, short } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Facts } from '../parts/page.js';
import { LOOKS, type Tone } from '../parts/status.js';
import { NAMING_KEYS } from '../resources/collections.js';

const MOST_LINES = 7;

type Line = [string, Json];

const linesOf = (value: Json | undefined): Line[] => Object.entries(objectIn(value));

/** Source, transform and sink, with what lies between them. */
export function Flow({ status }: { status: AutomationStatus }) {
  const query = useDocument('automations', status.name);
  const ports = useCatalog().data?.ports;
  const { lag, phase = 'active' } = status.drives[0] ?? {};
  const [tone] = LOOKS[phase];
  const draw = (document: StoredDocument) => {
    const sink = memberOf(document.sink, 'port');
    const delivery = ports?.find(({ name, role }) => name === sink && role === 'sink')?.delivery;
    return (
      <section className="flow" aria-label="Flow">
        <SourceStage document={document} />
        <Pipe tone={tone}>{lag ? `${short(lag)} behind` : lag === 0 && 'caught up'}</Pipe>
        <TransformStage document={document} />
        <Pipe tone={tone}>{short(status.delivered)} delivered</Pipe>
        <Stage
          icon={ArrowRightToLine}
          part="Sink"
          title={typeof sink === 'string' ? sink : `Set by ${document.kind}`}
          lines={linesOf(memberOf(document.sink, 'config'))}
          note={delivery && `Delivers ${delivery.replaceAll('_', ' ')}`}
        />
      </section>
    );
  };
  return <Loaded query={query}>{draw}</Loaded>;
}

function SourceStage({ document: { kind, source, schedules, poll } }: { document: StoredDocument }) {
  const port = memberOf(source, 'port');
  const cadence = (of: Json | undefined) =>
    brief(['cron', 'interval', 'ticker', 'once'].map((key) => memberOf(of, key)).find(Boolean));
  const timers = listIn(schedules).map((each): Line => [brief(memberOf(each, 'name')), cadence(each)]);
  const title =
    typeof port === 'string'
      ? port
      : timers.length > 0
        ? several(timers.length, 'schedule')
        : `Set by ${kind}`;
  const lines = [...linesOf(memberOf(source, 'config')), ...timers];
  return (
    <Stage
      icon={port ? ArrowRightFromLine : Clock}
      part="Source"
      title={title}
      lines={lines}
      note={poll ? `Polled: ${cadence(poll)}` : undefined}
    />
  );
}

function TransformStage({ document }: { document: StoredDocument }) {
  const { kind, name: _name, source: _source, sink: _sink, transform, ...rest } = document;
  if (kind !== 'sync')
    return <Stage icon={Shuffle} part="Transform" title={kind} lines={Object.entries(rest)} />;
  const map = memberOf(transform, 'map');
  const fields = linesOf(map);
  const others = linesOf(transform).filter(([key]) => key !== 'map' || fields.length === 0);
  const title =
    fields.length > 0
      ? `Maps ${several(fields.length, 'field')}`
      : map
        ? 'Maps each record'
        : 'Passes records on as they are';
  return <Stage icon={Shuffle} part="Transform" title={title} lines={[...others, ...fields]} />;
}

function Stage({
  icon: Icon,
  part,
  title,
  lines,
  note,
}: {
  icon: LucideIcon;
  part: string;
  title: string;
  lines: Line[];
  note?: string;
}) {
  const show = ([key, value]: Line): [string, ReactNode] => {
    const collection = part !== 'Transform' && typeof value === 'string' && NAMING_KEYS.get(key);
    const text = brief(value);
    return [
      key,
      <div key={key} className="clip" title={text}>
        <code>
          {collection ? (
            <Link className="link" href={`/${collection}/${text}`}>
              {text}
            </Link>
          ) : (
            text
          )}
        </code>
      </div>,
    ];
  };
  const more = lines.length > MOST_LINES ? `and ${lines.length - MOST_LINES} more` : note;
  return (
    <div className="panel stack">
      <div className="row" style={{ gap: 10, flexWrap: 'nowrap' }}>
        <Icon className="stage-icon" />
        <div className="wrap">
          <div className="label">{part}</div>
          <h2>{title}</h2>
        </div>
      </div>
      <Facts facts={[...new Map(lines)].slice(0, MOST_LINES).map(show)} />
      {more && (
        <p className="muted small" style={{ marginTop: 'auto' }}>
          {more}
        </p>
      )}
    </div>
  );
}

function Pipe({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div className="pipe" data-tone={tone}>
      <span>{children}</span>
      <i />
      <span />
    </div>
  );
}
