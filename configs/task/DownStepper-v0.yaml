id: DownStepper-v0
