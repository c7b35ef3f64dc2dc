"""Which implementations run on which workloads, and the tables that report it."""
