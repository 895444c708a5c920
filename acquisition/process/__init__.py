"""Running each device in a child process, so that a hang or crash does not harm the caller.

A driver has two halves. The port calls the device's library, and lives in the child process, held by a
`PortHost`. The other half runs in the caller's process, and calls the port's methods through a `Link`.
"""
