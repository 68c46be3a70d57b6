id: PlatformJumper-v0
