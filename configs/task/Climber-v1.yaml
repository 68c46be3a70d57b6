id: Climber-v1
