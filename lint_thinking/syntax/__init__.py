"""Source text to a small tree of plain data. The only package that imports libcst."""
