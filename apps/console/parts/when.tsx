import { useSyncExternalStore } from 'react';
import { moment, relative } from './format.js';

/** One timer serves every instant on the page. */
const clock = new EventTarget();
setInterval(() => clock.dispatchEvent(new Event('tick')), 1000);

function subscribe(listener: () => void): () => void {
  clock.addEventListener('tick', listener);
  return () => clock.removeEventListener('tick', listener);
}

export const useNow = () => useSyncExternalStore(subscribe, () => Math.ceil(Date.now() / 1000) * 1000);

/** What `isDue` reads as "now" once its instant has passed. */
export function When({ at, isDue }: { at: string; isDue?: boolean }) {
  const now = useNow();
  return (
    <time dateTime={at} title={moment(at)} style={{ position: 'relative', whiteSpace: 'nowrap' }}>
      {relative(at, (isDue ? Math.min : Math.max)(now, Date.parse(at)))}
    </time>
  );
}
