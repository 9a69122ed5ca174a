"""One value graph over the whole project. Knows Python, and nothing of Claude."""
