import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Code } from './code.js';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  /** The next step, here and in a terminal. */
  action?: ReactNode;
  command?: string;
}

export function Empty({ icon: Icon, title, children, action, command }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <div className="strong">{title}</div>
      <p className="muted wrap">{children}</p>
      {action}
      {command && <Code text={command} />}
    </div>
  );
}
