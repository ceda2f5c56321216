"""The measurements of docs/measurements.md. `make bench` runs them all; `make bench ARGS=paint` runs one."""
