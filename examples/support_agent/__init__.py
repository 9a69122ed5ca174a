"""A small agent with three faults, each spread over more than one file."""
