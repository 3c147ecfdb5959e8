import { EntitySchema } from 'typeorm';

export interface Principal {
  name: string;
  operator: boolean;
}

export interface Token {
  hash: string;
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
    hash: { type: 'text', primary: true },
    principal: { type: 'text' },
    revokedAt: { name: 'revoked_at', type: 'timestamptz', nullable: true },
  },
});

export const accessEntities = [principalEntity, tokenEntity];
