"""Prints a robot's line of descent, from individuals.csv alone."""

import argparse
import csv
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("individuals", type=Path, help="a run's individuals.csv")
parser.add_argument("--id", help="the champion's is in summary.json; by default, the fittest")
options = parser.parse_args()

with options.individuals.open(newline="", encoding="utf-8-sig") as stream:
    robots = {row["id"]: row for row in csv.DictReader(stream)}
line = [robots[options.id or max(robots, key=lambda id_: float(robots[id_]["fitness"]))]]
while parents := line[-1]["parents"].split():
    line.append(robots[parents[0]])
for robot in reversed(line):
    print("{generation:>4} {id:>7} {operator:<16} {body}".format(**robot), robot["fitness"][:6])
