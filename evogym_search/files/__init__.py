"""The run folder and every stored format. Reading them runs none of their code."""
