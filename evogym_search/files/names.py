"""What the files in the folder of a search, a training or a sweep are called."""

CONFIG, INPUTS, CHECKPOINTS = "config.yaml", "inputs.npz", "checkpoints"
METRICS, INDIVIDUALS, ELITES = "metrics.csv", "individuals.csv", "archive.csv"
LEARNING, POPULATIONS = "learning.csv", "populations.csv"
FRONT, FOUNDERS, KEPT = "front.csv", "founders.csv", "kept_controllers"
CHAMPION, POPULATION, SUMMARY = "champion.npz", "population.npz", "summary.json"
GIF, PLOT, TENSORBOARD = "champion.gif", "fitness.png", "tensorboard"
ERROR, LOCK, EXPORT, REPORT = "error.txt", ".lock", "export", "report.html"
USER_FILES = "user_files.json"
LOGS = METRICS, INDIVIDUALS, LEARNING  # which grow; the other tables are written anew
TABLES = (*LOGS, POPULATIONS, ELITES, FRONT, FOUNDERS)

TRAINING, BATCHES, CONTROLLERS = "training.yaml", "controllers", "controllers.csv"
SWEEP, STOP = "sweep.json", ".stop"
DRAWINGS = "drawings"  # in the studio's folder: the worlds and robots that its runs were given

GROUPS, GROUPS_LATEX, PAIRS = "groups.csv", "groups.tex", "pairs.csv"  # beside the figures
