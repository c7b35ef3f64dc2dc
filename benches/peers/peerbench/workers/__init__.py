"""The processes that wrap each Python library or command."""
