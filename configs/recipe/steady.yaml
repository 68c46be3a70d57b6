# @package _global_
# One steady gait, which other starts do not upset. It assumes nothing about the reward.
defaults:
  - override /strategy: islands

patch_share: 0.8
cases:
  jitter: 0.001
