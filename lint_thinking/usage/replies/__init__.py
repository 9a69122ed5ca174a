"""What code does with replies and errors, to `Filter` and `Handling` facts."""
