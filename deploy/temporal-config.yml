# Temporal's dynamic configuration, read again every minute.
frontend.enableServerVersionCheck: [{ value: false }]

# A delivery's first task goes straight to the worker that started it.
system.enableEagerWorkflowStart: [{ value: true }]

# Hookwright is this server's one client, and limits itself.
frontend.rps: [{ value: 100000 }]
frontend.namespaceRPS: [{ value: 100000 }]
history.rps: [{ value: 100000 }]
matching.rps: [{ value: 100000 }]
