"""Builds workers, and runs them in interleaved rounds."""
