id: BeamToppler-v0
