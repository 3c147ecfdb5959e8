import { Button } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { Collection } from 'pawl/client';
import { Link } from 'wouter';
import { useSession } from '../session/session.js';

export type ResourceCollection = Exclude<Collection, 'automations'>;

export const RESOURCES: ResourceCollection[] = ['workflows', 'models', 'threads', 'connections'];

/** The keys of a document whose value is the name of a resource. */
export const NAMING_KEYS = new Map<string, Collection>([
  ['thread', 'threads'],
  ['connection', 'connections'],
  ['workflow', 'workflows'],
  ['model', 'models'],
  ['modelName', 'models'],
]);

export const nounOf = (collection: Collection) => collection.slice(0, -1);

/** Anyone may declare what they will then own, but only an operator a connection. */
export function useMayDeclare(collection: Collection): boolean {
  return useSession().me.operator || collection !== 'connections';
}

export function NewButton({ collection }: { collection: Collection }) {
  return (
    useMayDeclare(collection) && (
      <Button variant="filled" component={Link} href={`/${collection}/~new`} leftSection={<Plus />}>
        New {nounOf(collection)}
      </Button>
    )
  );
}
