id: AreaMinimizer-v0
