id: BridgeWalker-v0
