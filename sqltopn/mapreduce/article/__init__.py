"""The two original Hadoop jobs, faults included. They read raw lines, by their own rules."""
