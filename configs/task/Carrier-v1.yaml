id: Carrier-v1
