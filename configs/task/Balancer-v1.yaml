id: Balancer-v1
