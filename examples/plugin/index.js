import { definePlugin } from 'pawl/plugin';
import { silenceSource } from './silence.js';
import { watchdogKind } from './watchdog.js';

export default definePlugin({ sources: [silenceSource], kinds: [watchdogKind] });
