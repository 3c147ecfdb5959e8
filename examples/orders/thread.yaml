kind: thread
name: orders
events:
  order.placed:
    schema: { type: object, required: [id] }
