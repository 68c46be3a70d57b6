# As hollow, open below: one leg or two.
defaults:
  - hollow
  - _self_

hollow: [below]
