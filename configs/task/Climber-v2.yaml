id: Climber-v2
