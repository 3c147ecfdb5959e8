import type { Client } from 'pawl/client';
import { useEffect, useState } from 'react';
import { useSession } from '../session/session.js';

interface Draft {
  /** The stored document's text when the editing began. */
  base: string;
  text: string;
}

/** In memory only, because a connection's draft holds its secrets, and by session, so that signing out ends them. */
const drafts = new WeakMap<Client, Map<string, Draft>>();

/** Edits that outlast a visit to another page. Until there are any, the text follows the stored document. */
export function useDraft(id: string, stored: string) {
  const { client } = useSession();
  const all = drafts.get(client) ?? drafts.set(client, new Map()).get(client)!;
  const [draft, setDraft] = useState(all.get(id));
  const base = draft?.base ?? stored;
  const isEdited = draft !== undefined;

  useEffect(() => {
    const warn = (event: Event) => isEdited && event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [isEdited]);

  const drop = () => {
    all.delete(id);
    setDraft(undefined);
  };
  const edit = (text: string) => (text === base ? drop() : setDraft(all.set(id, { base, text }).get(id)));
  return { base, text: draft?.text ?? stored, isEdited, edit, drop };
}
