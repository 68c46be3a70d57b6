id: Climber-v0
