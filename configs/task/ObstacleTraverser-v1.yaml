id: ObstacleTraverser-v1
