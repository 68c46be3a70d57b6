# As auto, with actuators only.
defaults:
  - auto
  - _self_

palette: [horizontal, vertical]
empty_share: 0.2
