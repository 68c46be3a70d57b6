id: ObstacleTraverser-v0
