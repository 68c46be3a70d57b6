"""evogym-search list"""

from argparse import ArgumentParser

import evogym_physics as ep


def list_tasks(arguments: list[str]) -> int:
    ArgumentParser("evogym-search list", description="Shows the tasks.").parse_args(arguments)
    print(f"{'task':<24}{'steps':>5}  grid   aim")
    for task in map(ep.get_task, ep.TASK_IDS):
        print(f"{task.id:<24}{task.max_steps:>5}  {task.grid[0]}x{task.grid[1]}    {task.aim}")
    return 0
