kind: connection
name: billing-api
type: http
url: ${env:BILLING_URL}
---
kind: model
name: billing
methods:
  invoice:
    http:
      connection: billing-api
      path: /invoices
      body: ${{ inputs }}
    # One record for each account and month says that its invoice exists.
    writes:
      name: ${{ inputs.month }}/${{ inputs.account }}
      attributes:
        invoice: ${{ output.id }}
        amount: ${{ output.amount }}
  total:
    http:
      connection: billing-api
      path: /totals/${{ inputs.month }}
    writes: ${{ inputs.month }}
