import type { Collection } from 'pawl/client';

/** What a new document starts from. Each names the ones before it, so together they apply as they are. */
export const TEMPLATES: Record<Collection, string> = {
  connections: `# Secrets are stored encrypted, and are never shown again.
kind: connection
name: my-api
type: http # or postgres, nats, directory
url: https://api.example.com
`,
  threads: `kind: thread
name: my-events
retention: 30d
`,
  automations: `# Ctrl-Space suggests keys and values.
kind: sync
name: my-sync
source:
  port: thread
  config:
    thread: my-events
transform:
  map:
    id: payload.id
sink:
  port: http
  config:
    connection: my-api
    path: /events
`,
  models: `kind: model
name: my-model
methods:
  greet:
    value: '"Hello, " + inputs.name'
    writes:
      name: \${{ inputs.name }}
      attributes:
        greeting: \${{ output }}
`,
  workflows: `kind: workflow
name: my-workflow
inputs:
  type: object
  required: [name]
  properties:
    name: { type: string }
steps:
  - name: greet
    # A step whose guard is true is already done, and is skipped.
    guard: \${{ data.latest("my-model", inputs.name) }}
    task:
      modelName: my-model
      method: greet
`,
};
