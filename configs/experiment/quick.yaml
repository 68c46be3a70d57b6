# @package _global_
# A first look, in seconds.
generations: 10
