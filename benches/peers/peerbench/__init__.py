"""Benchmarks of bagstack against other libraries. `benches/peers/run` is the entry point."""
