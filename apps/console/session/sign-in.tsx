import { Button, Checkbox, TextInput } from '@mantine/core';
import { Problem } from 'pawl/client';
import { useState } from 'react';
import logo from '../shell/logo.svg';
import { clientFor } from './session.js';
import { setToken } from './token.js';

const REFUSED = 'Pawl does not know this token, or it has been revoked.';

export function SignIn({ wasRefused, onAccepted }: { wasRefused: boolean; onAccepted: () => void }) {
  const [typed, setTyped] = useState('');
  const [remember, setRemember] = useState(false);
  const [fault, setFault] = useState(wasRefused ? REFUSED : null);
  const [isBusy, setBusy] = useState(false);

  async function submit() {
    const token = typed.trim();
    if (/[^!-~]/.test(token))
      return setFault('A token has no spaces or accents. Paste only the token itself.');
    setBusy(true);
    try {
      await clientFor(token).me();
      onAccepted();
      setToken(token, remember);
    } catch (error) {
      setFault(error instanceof Problem && error.status === 401 ? REFUSED : (error as Error).message);
      setBusy(false);
    }
  }

  return (
    <main className="sign-in">
      <form
        className="panel stack"
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        <h1 className="brand">
          <img src={logo} alt="" width={30} /> Sign in to Pawl
        </h1>
        <TextInput
          label="Token"
          type="password"
          autoComplete="current-password"
          required
          withAsterisk={false}
          value={typed}
          error={fault}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Checkbox
          label="Stay signed in on this device"
          checked={remember}
          onChange={(event) => setRemember(event.target.checked)}
        />
        <Button type="submit" variant="filled" size="sm" loading={isBusy}>
          Sign in
        </Button>
        <p className="muted small">
          <code>pawl dev</code> prints a link that signs in, and keeps its token in{' '}
          <code>.pawl/env.json</code>. On a shared system, ask an operator for one.
        </p>
      </form>
    </main>
  );
}
