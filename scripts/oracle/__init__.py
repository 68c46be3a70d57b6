"""Runs jobs in the official EvoGym, which needs Python 3.10 and so a process of its own."""

from oracle.client import Job, Result, run_jobs, run_side_by_side
from oracle.interpreter import OracleError

__all__ = ["Job", "OracleError", "Result", "run_jobs", "run_side_by_side"]
