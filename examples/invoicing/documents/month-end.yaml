kind: workflow
name: month-end
inputs:
  type: object
  required: [month, accounts]
  additionalProperties: false
  properties:
    month: { type: string, pattern: '^\d{4}-\d\d$' }
    accounts: { type: array, items: { type: string } }
steps:
  - name: invoice
    forEach: { item: account, in: '${{ inputs.accounts }}' }
    concurrency: 8
    guard: ${{ data.latest("billing", inputs.month + "/" + self.account) }}
    task:
      modelName: billing
      method: invoice
      inputs: { account: '${{ self.account }}', month: '${{ inputs.month }}' }
  - name: total
    depends: [invoice]
    task: { modelName: billing, method: total }
