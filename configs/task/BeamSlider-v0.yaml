id: BeamSlider-v0
