id: Balancer-v0
