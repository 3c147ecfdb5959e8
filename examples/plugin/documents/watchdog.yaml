kind: connection
name: on-call
type: http
url: ${env:ALERT_URL}
---
kind: thread
name: heartbeats
---
kind: watchdog
name: heartbeats-stopped
thread: heartbeats
after: 2s
notify: { connection: on-call, path: /alerts }
message: No heartbeat for ${{ payload.after }}
