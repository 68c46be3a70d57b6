"""Running a search: its generations, budgets, checkpoints and final, on one host or several."""
