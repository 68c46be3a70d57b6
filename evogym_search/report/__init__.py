"""Plots and the HTML report. They read run folders as data, and run none of a run's code."""
