"""Works out the values that an expression can have, and under which conditions.

Evaluation is on demand and never runs the program. `Evaluator` is built in layers, a file each:
`core`, `truth`, `reach`, `mutations`, `lists`, `dicts`, `instances`, `builtins`, `parameters`
and `evaluator`.
"""
