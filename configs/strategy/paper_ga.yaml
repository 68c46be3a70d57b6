_target_: evogym_search.strategies.PaperGa
survivor_share: 0.6  # at the start; it falls to 0 as max_bodies is spent
fewest_survivors: 2
attempts: 50  # mutations, each on top of the last, to find a valid child of one parent
