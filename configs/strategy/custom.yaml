# What strategy=FILE.py:Class chooses. Add its settings as +strategy.NAME=VALUE.
_target_: ???
