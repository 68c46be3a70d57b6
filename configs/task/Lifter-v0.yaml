id: Lifter-v0
