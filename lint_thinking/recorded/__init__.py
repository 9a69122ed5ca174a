"""Checks recorded request bodies under the same rules as source code."""

from lint_thinking.recorded.checking import check_log
from lint_thinking.recorded.reading import Record, from_objects, read_log

__all__ = ["Record", "check_log", "from_objects", "read_log"]
