"""Seeded statistical studies of the command."""
