import { Drawer } from '@mantine/core';
import type { ReactNode } from 'react';
import { useFocusReturn } from './dialog.js';

/** All there is to say of one row, beside its list. */
export function Details({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  useFocusReturn();
  return (
    <Drawer
      opened
      title={title.length > 120 ? `${title.slice(0, 120)}…` : title}
      onClose={onClose}
      overlayProps={{ backgroundOpacity: 0.3 }}
    >
      <div className="stack">{children}</div>
    </Drawer>
  );
}

/** Opens a row's details. */
export function Opener({ onClick, children }: { onClick: () => void; children: ReactNode }) {
  return (
    <button type="button" className="plain opens" onClick={onClick}>
      {children}
    </button>
  );
}
