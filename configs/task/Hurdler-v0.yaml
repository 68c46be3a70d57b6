id: Hurdler-v0
