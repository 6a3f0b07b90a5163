"""Runs a Python 2 file under Python 3, with the meaning that it had.

`syntax` rewrites what no longer parses, and `loading` turns what changed its meaning into calls of
`runtime`. `modules` stands in for the parts of the library that moved. Line numbers never change.
"""
