import { Button, Modal } from '@mantine/core';
import { type ReactNode, useEffect, useState } from 'react';
import { Failure } from './notice.js';

interface DialogProps {
  title: string;
  /** The words on the button that goes ahead. */
  verb: string;
  isDangerous?: boolean;
  isReady?: boolean;
  size?: string;
  change: { isPending: boolean; error: Error | null };
  /** More buttons, at the left. */
  extra?: ReactNode;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** The library returns the focus from a dialog that it closes, but these are simply taken off the page. */
export function useFocusReturn(): void {
  const [opener] = useState(() => document.activeElement);
  useEffect(
    () => () => (opener instanceof HTMLElement ? opener.focus({ preventScroll: true }) : undefined),
    [opener],
  );
}

/** Asks before a change, and shows why it failed. */
export function Dialog({
  title,
  verb,
  isDangerous,
  isReady = true,
  size,
  change,
  extra,
  onSubmit,
  onClose,
  children,
}: DialogProps) {
  useFocusReturn();
  return (
    <Modal opened title={title} size={size} onClose={onClose} zIndex={250}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (isReady && !change.isPending) onSubmit();
        }}
      >
        {children}
        <Failure error={change.error} />
        <div className="row">
          <span style={{ flex: 1 }}>{extra}</span>
          <Button onClick={onClose}>Back</Button>
          <Button
            type="submit"
            variant="filled"
            color={isDangerous ? 'red' : undefined}
            disabled={!isReady}
            loading={change.isPending}
          >
            {verb}
          </Button>
        </div>
      </form>
    </Modal>
  );
}
