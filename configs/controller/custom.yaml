# What controller=FILE.py:Class chooses. Add its settings as +controller.NAME=VALUE.
_target_: ???
