import { useDocumentTitle } from '@mantine/hooks';
import { Fragment, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';

export interface Tab {
  href: string;
  title: string;
  badge?: ReactNode;
}

interface PageProps {
  title: string;
  parent?: [title: string, href: string];
  badge?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  tabs?: Tab[];
  children: ReactNode;
}

export function Page({ title, parent, badge, about, actions, tabs, children }: PageProps) {
  const [path] = useLocation();
  useDocumentTitle(`${title} · Pawl`);
  return (
    <div className="stack">
      <div className="row apart">
        <div>
          <div className="row">
            {parent && (
              <Link href={parent[1]} className="page-title parent">
                {parent[0]} /
              </Link>
            )}
            <h1 className="page-title">{title}</h1>
            {badge}
          </div>
          {about && <p className="muted wrap">{about}</p>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {tabs && (
        <nav className="tabs" aria-label={title}>
          {tabs.map((tab) => (
            <Link key={tab.href} href={tab.href} aria-current={tab.href === path ? 'page' : undefined}>
              {tab.title} {tab.badge}
            </Link>
          ))}
        </nav>
      )}
      {children}
    </div>
  );
}

export function Panel({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <section className="panel" aria-label={title}>
      <header className="row apart">
        <h2 className="wrap">{title}</h2>
        <div className="row">{tools}</div>
      </header>
      {children}
    </section>
  );
}

/** Facts without a value are left out. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value === 0 || Boolean(value))
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Labelled({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="stack" style={{ gap: 5 }}>
      <div className="label">{label}</div>
      {children}
    </div>
  );
}
