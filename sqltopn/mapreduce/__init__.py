"""The same question as a map-reduce job, and how its answer compares with the exact one."""
