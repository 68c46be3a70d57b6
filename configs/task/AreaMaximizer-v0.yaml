id: AreaMaximizer-v0
