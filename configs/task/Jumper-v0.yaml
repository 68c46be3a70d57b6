id: Jumper-v0
