id: WingspanMazimizer-v0
