"""Search strategies: ask and tell, on evosax."""
