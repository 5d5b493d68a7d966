"""Every place where a figure occurs. docs/find.md has the rules.

`figure` says what to look for, and `links` which notes may follow each other. `readings` finds
the figure's `runs` and grows `altered` ones from them, and `occurrences` lists one for each place.
"""
