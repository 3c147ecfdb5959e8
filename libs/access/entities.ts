import { EntitySchema } from 'typeorm';

export interface Principal {
  name: string;
  operator: boolean;
}

export interface Token {
  id: string;
  hash: string;
  createdAt: Date;
  principal: string;
  revokedAt: Date | null;
}

export const principalEntity = new EntitySchema<Principal>({
  name: 'principals',
  columns: { name: { type: 'text', primary: true }, operator: { type: 'boolean' } },
});

export const tokenEntity = new EntitySchema<Token>({
  name: 'tokens',
  columns: {
    id: { type: 'uuid', primary: true },
    hash: { type: 'text' },
    createdAt: { name: 'created_at', type: 'timestamptz', createDate: true },
    principal: { type: 'text' },
    revokedAt: { name: 'revoked_at', type: 'timestamptz', nullable: true },
  },
});

export const grantEntity = new EntitySchema<{ resourceId: string; principal: string; rank: number }>({
  name: 'grants',
  columns: {
    resourceId: { name: 'resource_id', type: 'uuid', primary: true },
    principal: { type: 'text', primary: true },
    rank: { type: 'integer' },
  },
});

export const accessEntities = [principalEntity, tokenEntity, grantEntity];
