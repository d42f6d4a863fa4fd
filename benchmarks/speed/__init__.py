"""The speed benchmarks. Each section is a module whose `measure(bench)` returns its part of docs/speed.md."""
