"""Benchmarks beside the peers. Each area is a module with a `run(bench)`."""
