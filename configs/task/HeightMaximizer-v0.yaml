id: HeightMaximizer-v0
