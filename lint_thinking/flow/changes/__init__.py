"""Why an expression can give different values from one event to the next."""
