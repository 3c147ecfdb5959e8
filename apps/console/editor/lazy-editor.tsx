import { lazy, Suspense } from 'react';
import { Placeholder } from '../parts/loaded.js';
import type { EditorProps } from './editor.js';

const Editor = lazy(() => import('./editor.js'));

/** The editor is half of the console's code, so it is fetched only when it is opened. */
export function LazyEditor(props: EditorProps) {
  return (
    <Suspense fallback={<Placeholder />}>
      <Editor {...props} />
    </Suspense>
  );
}
