"""The generation loop, checkpoints and the run folder."""
