"""Speed and memory, held by `make bench` or measured by `python -m benchmarks.NAME`."""
