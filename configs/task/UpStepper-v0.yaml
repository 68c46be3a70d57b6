id: UpStepper-v0
