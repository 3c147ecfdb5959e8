import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.layer.css';
import '@mantine/notifications/styles.layer.css';
import './shell/tokens.css';
import './shell/shell.css';
import './parts/parts.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { SessionGate } from './session/session-gate.js';
import { acceptLinks } from './session/token.js';
import { Routes } from './shell/routes.js';
import { theme } from './shell/theme.js';

acceptLinks();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <MantineProvider theme={theme} defaultColorScheme="auto">
      <Notifications limit={3} />
      <SessionGate>
        <Routes />
      </SessionGate>
    </MantineProvider>
  </StrictMode>,
);
