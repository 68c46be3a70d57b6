# @package _global_
# As plain, by patches. It assumes nothing about the reward, so it also serves users' own tasks.
patch_share: 0.8
