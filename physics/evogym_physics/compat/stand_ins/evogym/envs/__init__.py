"""The base classes and the 32 tasks. Importing it registers the tasks under their bare ids."""

from .._exports import exports
from .._version_1 import gym
from ._stock import register_stock_tasks
from .balance import *
from .base import *
from .change_shape import *
from .climb import *
from .flip import *
from .jump import *
from .manipulate import *
from .multi_goal import *
from .traverse import *
from .walk import *

register = gym.register

register_stock_tasks()


__all__ = exports(globals())
