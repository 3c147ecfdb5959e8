import { ActionIcon, Button, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { Activity, Boxes, CirclePlay, LogOut, Moon, Plug, Rows3, Sun, Workflow } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { useSession } from '../session/session.js';
import { setToken } from '../session/token.js';
import logo from './logo.svg';

const SECTIONS = [
  ['', 'Overview', Activity],
  ['runs', 'Runs', CirclePlay],
  ['workflows', 'Workflows', Workflow],
  ['models', 'Models', Boxes],
  ['threads', 'Threads', Rows3],
  ['connections', 'Connections', Plug],
] as const;

export function Shell({ children }: { children: ReactNode }) {
  const { me } = useSession();
  const [path] = useLocation();
  const { setColorScheme } = useMantineColorScheme();
  const other =
    useComputedColorScheme('light', { getInitialValueInEffect: false }) === 'dark' ? 'light' : 'dark';
  const main = useRef<HTMLElement>(null);
  const [, first = '', name = ''] = path.split('/');
  const page = `${first}/${name}`;

  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    // As after a page load, the keyboard and a screen reader go on from the top of the new page.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <div className="shell">
      <header className="sidebar">
        <Button className="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </Button>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={26} height={26} /> Pawl
        </Link>
        <nav aria-label="Sections">
          {SECTIONS.map(([section, title, Icon]) => (
            <Link
              key={section}
              href={`/${section}`}
              aria-current={section === (first === 'automations' ? '' : first) ? 'page' : undefined}
            >
              <Icon /> {title}
            </Link>
          ))}
        </nav>
        <div className="account">
          <span className="clip small strong" title={me.operator ? 'An operator' : undefined}>
            {me.name}
          </span>
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label={`Use the ${other} theme`}
            onClick={() => setColorScheme(other)}
          >
            {other === 'dark' ? <Moon /> : <Sun />}
          </ActionIcon>
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => setToken(null)}
          >
            <LogOut />
          </ActionIcon>
        </div>
      </header>
      <main ref={main} tabIndex={-1} key={page}>
        {children}
      </main>
    </div>
  );
}
