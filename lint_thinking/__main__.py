"""Starts the command, as `lint-thinking` or as `python -m lint_thinking`."""

import os
import sys


def start() -> None:
    import gc

    gc.disable()  # Nearly all that a run builds lives to its end.
    try:
        from lint_thinking.cli import main

        main(prog_name="lint-thinking")
    except KeyboardInterrupt:  # While the imports run. Later, `main` handles it.
        sys.exit(130)
    finally:
        gc.freeze()  # Spares Python a last collection of all that the analysis built.


if __name__ == "__main__":
    # Python puts the working directory first, where a checked file could stand in for a module.
    if not getattr(sys.flags, "safe_path", False) and sys.path[0] == os.getcwd():
        del sys.path[0]
    start()
