"""Which content blocks a piece of code lets through, found by trying made-up blocks on it."""
