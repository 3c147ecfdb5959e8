import { durationSchema } from '#documents/domain/duration';
import { closedObject, documentSchema, nameSchema, variableSchema } from '#documents/domain/schema';
import type { Json, JsonObject } from '#expression/json';

export type Condition = 'succeeded' | 'failed' | 'always';

export type TaskDocument = {
  modelName?: string;
  method?: string;
  workflow?: string;
  approval?: { prompt?: string; timeout?: string } | null;
  inputs?: Json;
  idempotencyKey?: string;
};

export type StepDocument = {
  name: string;
  task: TaskDocument;
  depends?: (string | { step: string; on?: Condition })[];
  guard?: string | boolean;
  forEach?: { item: string; in: Json };
  concurrency?: number;
  retry?: { maxAttempts?: number; base?: string; cap?: string };
  timeout?: string;
  allowFailure?: boolean;
  idempotencyKey?: string;
};

export type WorkflowDocument = { kind: 'workflow'; name: string; inputs?: JsonObject; steps: StepDocument[] };

export const MOST_ITERATIONS = 100_000;
export const DEEPEST_NESTING = 16;

const idempotencyKey = { type: 'string', minLength: 1, description: 'Holds across runs.' };

const task = closedObject({
  modelName: nameSchema,
  method: nameSchema,
  workflow: nameSchema,
  approval: {
    ...closedObject({ prompt: { type: 'string' }, timeout: durationSchema }),
    type: ['object', 'null'],
  },
  inputs: { type: ['object', 'string'], description: "The run's inputs by default." },
  idempotencyKey,
});

const dependency = {
  ...closedObject({ step: nameSchema, on: { enum: ['succeeded', 'failed', 'always'] } }, ['step']),
  type: ['string', 'object'],
};

const step = closedObject(
  {
    name: nameSchema,
    description: { type: 'string' },
    task,
    depends: { type: 'array', items: dependency },
    guard: {
      type: ['string', 'boolean'],
      description: 'If it is truthy, the work is done and the step is skipped.',
    },
    forEach: closedObject({ item: variableSchema, in: { type: ['string', 'array'] } }, ['item', 'in']),
    concurrency: { type: 'integer', minimum: 1, maximum: 1000 },
    retry: closedObject({
      maxAttempts: { type: 'integer', minimum: 1, maximum: 1000 },
      base: durationSchema,
      cap: durationSchema,
    }),
    timeout: durationSchema,
    allowFailure: { type: 'boolean' },
    idempotencyKey,
  },
  ['name', 'task'],
);

export const workflowSchema = documentSchema(
  'workflow',
  {
    inputs: { type: 'object', description: 'A JSON Schema.' },
    steps: { type: 'array', items: step, minItems: 1, maxItems: 1000 },
  },
  ['steps'],
);
