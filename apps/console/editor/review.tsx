import { useQueryClient } from '@tanstack/react-query';
import { type Collection, type JsonObject, Problem } from 'pawl/client';
import { collectionOf } from '#client/kinds';
import { useChange } from '../api/changing.js';
import { Dialog } from '../parts/dialog.js';
import { brief } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Notice } from '../parts/notice.js';
import { navigate } from '../shell/location.js';
import { Diff } from './code-mirror.js';
import { textOf } from './text.js';
import { useTrial } from './use-trial.js';

interface Props {
  collection: Collection;
  name?: string;
  /** The text that the editing began from. */
  base: string;
  document: JsonObject;
  onClose: () => void;
  onApplied: () => void;
}

/** Compares with what is stored now, so that a change which someone else has made meanwhile is not undone unseen. */
export function Review({ collection, name, base, document, onClose, onApplied }: Props) {
  const cache = useQueryClient();
  const target = [collectionOf(brief(document.kind)), brief(document.name)] as const;
  const isSame = target[0] === collection && target[1] === name;
  const stored = useTrial(['stored', ...target], (client) =>
    client
      .get(...target)
      .then(textOf, (error: unknown) =>
        error instanceof Problem && error.status === 404 ? '' : Promise.reject(error),
      ),
  );
  const change = useChange({
    async send(client) {
      const answer = await client.apply([document]);
      await cache.invalidateQueries({ queryKey: ['document', ...target] });
      return answer;
    },
    tell: ({ items }) => `${target[1]} is ${items[0]!.result}.`,
    isInDialog: true,
    onDone() {
      onApplied();
      if (!isSame) navigate(`/${target.join('/')}`);
    },
  });
  return (
    <Dialog
      title={`${stored.data === '' ? 'Create' : 'Change'} ${target[1]}`}
      verb="Apply"
      size="xl"
      isReady={stored.data !== undefined}
      change={change}
      onSubmit={() => change.mutate(null)}
      onClose={onClose}
    >
      <Loaded query={stored}>
        {(before) => (
          <>
            {isSame && before !== base && (
              <Notice tone="warn" title="Someone has changed it since you began">
                <p>This compares with their version. Applying yours undoes what they did.</p>
              </Notice>
            )}
            {!isSame && before !== '' && (
              <Notice tone="warn">A document of this name exists, and yours replaces it.</Notice>
            )}
            {!isSame && name !== undefined && (
              <Notice tone="info">Under another name this is another resource. {name} stays as it is.</Notice>
            )}
            <Diff before={before} after={textOf(document)} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
