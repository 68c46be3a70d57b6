id: GapJumper-v0
