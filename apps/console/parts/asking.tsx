import { Button } from '@mantine/core';
import type { Client } from 'pawl/client';
import { type ReactNode, useState } from 'react';
import { useChange } from '../api/changing.js';
import { Dialog } from './dialog.js';

interface AskingProps {
  label: string;
  icon: ReactNode;
  title: string;
  verb?: string;
  isPrimary?: boolean;
  isDangerous?: boolean;
  /** Makes the change, and says what came of it. */
  send: (client: Client, requestId: string) => Promise<string>;
  onDone?: () => void;
  children: ReactNode;
}

/** A button whose change is made once it is confirmed. */
export function Asking({ label, icon, isPrimary, verb = label, ...question }: AskingProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant={isPrimary ? 'filled' : 'default'} leftSection={icon} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && <Question {...question} verb={verb} onClose={() => setOpen(false)} />}
    </>
  );
}

type QuestionProps = Omit<AskingProps, 'label' | 'icon'> & { verb: string; onClose: () => void };

function Question({ send, onDone, ...dialog }: QuestionProps) {
  const change = useChange({
    send: (client, _input: null, requestId) => send(client, requestId),
    tell: (told) => told,
    isInDialog: true,
    onDone: onDone ?? dialog.onClose,
  });
  return <Dialog {...dialog} change={change} onSubmit={() => change.mutate(null)} />;
}
