_target_: evogym_search.strategies.RandomSearch
