id: Thrower-v0
