import { Button, Menu, TextInput } from '@mantine/core';
import { ChevronDown, Pause, Play, Zap } from 'lucide-react';
import type { AutomationStatus, CatalogCommand, Level } from 'pawl/client';
import { useState } from 'react';
import { useCatalog } from '../api/reading.js';
import { Dialog } from '../parts/dialog.js';
import { FieldInputs } from '../parts/field-inputs.js';
import { fieldsOf, readFields, type Typed } from '../parts/fields.js';
import { several, titled } from '../parts/format.js';
import { Notice } from '../parts/notice.js';
import { openCount } from '../parts/status.js';
import { navigate } from '../shell/location.js';
import { useCommand } from './use-command.js';

const DANGEROUS = ['delete', 'discard', 'resync'];

/** Every control and action that the catalog lists for the kind and the caller's grant allows. */
export function Controls({ status, may }: { status: AutomationStatus; may: (level: Level) => boolean }) {
  const kind = useCatalog().data?.kinds.find(({ name }) => name === status.kind);
  const [chosen, choose] = useState<CatalogCommand | null>(null);
  const { mutate: send, isPending } = useCommand(status.name);
  if (!may('write')) return null;

  const isHalted = status.drives.some(({ phase }) => phase === 'paused' || phase === 'blocked');
  const isPaused = status.drives.every(({ phase }) => phase === 'paused');
  const itemsOf = (commands: CatalogCommand[] = []) =>
    commands
      .filter(({ level }) => may(level))
      .map((command) => (
        <Menu.Item key={command.name} onClick={() => choose(command)}>
          <div className="strong">{titled(command.name)}…</div>
          <div className="muted small">{command.description}</div>
        </Menu.Item>
      ));
  const quick = (command: string, Icon: typeof Play) => (
    <Button leftSection={<Icon />} onClick={() => isPending || send({ command })}>
      {titled(command)}
    </Button>
  );
  return (
    <>
      {isHalted && quick('resume', Play)}
      {!isPaused && quick('pause', Pause)}
      {!isPaused && quick('run_now', Zap)}
      <Menu position="bottom-end" shadow="md" width={320} withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <Button rightSection={<ChevronDown />}>Commands</Button>
        </Menu.Target>
        <Menu.Dropdown>
          {itemsOf(kind?.actions)}
          {Boolean(kind?.actions.length) && <Menu.Divider />}
          {itemsOf(kind?.controls)}
        </Menu.Dropdown>
      </Menu>
      {chosen && <CommandDialog command={chosen} status={status} onClose={() => choose(null)} />}
    </>
  );
}

function CommandDialog({
  command,
  status,
  onClose,
}: {
  command: CatalogCommand;
  status: AutomationStatus;
  onClose: () => void;
}) {
  const { name, drives, ledger } = status;
  const isDelete = command.name === 'delete';
  const [typed, setTyped] = useState<Typed>({
    expected_identity_generation: String(status.identity_generation),
  });
  const [confirmation, setConfirmation] = useState('');
  const [misread, setMisread] = useState<Error | null>(null);
  const change = useCommand(name, { isInDialog: true, onDone: isDelete ? () => navigate('/') : onClose });
  const fields = fieldsOf(command.input_schema, new Map([['drive', drives.map((drive) => drive.name)]]));

  function submit() {
    try {
      change.mutate({ command: command.name, input: readFields(fields, typed) });
      setMisread(null);
    } catch (error) {
      setMisread(error as Error);
    }
  }

  return (
    <Dialog
      title={`${titled(command.name)}: ${name}`}
      verb={titled(command.name)}
      isDangerous={DANGEROUS.includes(command.name)}
      isReady={!isDelete || confirmation.trim() === name}
      change={{ isPending: change.isPending, error: misread ?? change.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>{command.description}</p>
      <FieldInputs
        fields={fields.filter((field) => field.name !== 'expected_identity_generation')}
        typed={typed}
        onChange={setTyped}
      />
      {isDelete && openCount(ledger) > 0 && (
        <Notice tone="warn">
          Its ledger holds {several(openCount(ledger), 'item')}, which will never be delivered.
        </Notice>
      )}
      {isDelete && (
        <TextInput
          label={`Type ${name} to confirm`}
          autoComplete="off"
          value={confirmation}
          onChange={(event) => setConfirmation(event.target.value)}
        />
      )}
    </Dialog>
  );
}
