id: Flipper-v0
