from gymnasium.utils import EzPickle

from . import seeding
