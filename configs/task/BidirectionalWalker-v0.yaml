id: BidirectionalWalker-v0
