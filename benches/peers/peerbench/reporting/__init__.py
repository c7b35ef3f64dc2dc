"""Markdown tables and charts of the results."""
