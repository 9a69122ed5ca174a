"""The concrete values that an expression can have, each with the branches that lead to it."""
