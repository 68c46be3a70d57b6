# @package _global_
# The defaults of config.yaml: a genetic algorithm, an oscillator, and one exact episode.
