id: Carrier-v0
