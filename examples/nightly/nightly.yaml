kind: model
name: books
methods:
  close:
    value: { closed: true, due_at: '${{ inputs.due_at }}' }
    writes: ${{ inputs.day }}
---
kind: workflow
name: close-day
inputs: { type: object, required: [day, due_at] }
steps:
  - name: close
    guard: ${{ data.latest("books", inputs.day).attributes.closed }}
    task: { modelName: books, method: close }
---
kind: sync
name: nightly-close
schedules:
  - name: nightly
    cron: 30 2 * * *
    timezone: Europe/Berlin
    catch_up: all
transform:
  map:
    due_at: payload.due_at
    # 02:30 in Berlin is 00:30 or 01:30 UTC, so both have the same date.
    day: payload.due_at.substring(0, 10)
sink:
  port: workflow
  config: { workflow: close-day }
