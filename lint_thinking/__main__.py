"""`python -m lint_thinking`."""

import os
import sys

if __name__ == "__main__":
    # Python puts the working directory first, where a checked file could stand in for a module.
    if not getattr(sys.flags, "safe_path", False) and sys.path[0] == os.getcwd():
        del sys.path[0]

    from lint_thinking.cli import main

    main(prog_name="lint-thinking")
