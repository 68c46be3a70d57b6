# The body of robot=FILE. Only the controller evolves.
_target_: evogym_search.FixedBody
