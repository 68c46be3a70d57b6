"""What the page can ask for. Each public method answers a POST to api/ and its name."""

import threading
from collections.abc import Iterator
from pathlib import Path

import evogym_physics as ep
from evogym_search.checks import check_choice
from evogym_search.files import names
from evogym_search.files.individuals import check_id
from evogym_search.report.runs import Run
from evogym_search.studio import clips, episodes, opening, plans, robots
from evogym_search.studio.drawing import Drawing
from evogym_search.studio.jobs import Jobs
from evogym_search.studio.runs import Runs, learning_curves
from evogym_search.studio.wire import Message, bytes_field, field
from evogym_search.studio.workspace import Workspace
from evogym_search.studio.world_files import robot_npz, world_json
from evogym_search.text import BODY_EXAMPLE, body_grid, is_body

_SUFFIXES = {"world": ".json", "terrain": ".json", "robot": ".npz"}


def _drawing(request: Message) -> Drawing:
    return Drawing.from_message(field(request, "drawing", dict))


class Calls:
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace, self._jobs, self._runs = workspace, jobs, Runs(workspace, jobs)
        self._writing = threading.Lock()  # from finding that a name is free to taking it

    def about(self, request: Message) -> Message:
        tasks = map(ep.get_task, ep.TASK_IDS)
        return {
            "folder": str(self._workspace.root),
            "tasks": [
                {"id": t.id, "aim": t.aim, "steps": t.max_steps, "grid": t.grid} for t in tasks
            ],
            "methods": [{"id": key, **method._asdict()} for key, method in plans.METHODS.items()],
        }

    def files(self, request: Message) -> Message:
        return {"files": self._workspace.files()}

    def open_task(self, request: Message) -> Message:
        return {"drawing": opening.task_drawing(field(request, "task", str)).as_message()}

    def open_file(self, request: Message) -> Message:
        return opening.open_file(self._workspace.path(field(request, "path", str)))

    def open_upload(self, request: Message) -> Message:
        name = field(request, "name", str)
        with self._workspace.scratch() as scratch:
            path = scratch / f"upload{Path(name).suffix[:10]}".replace("\0", "")
            path.write_bytes(bytes_field(request, "content"))
            try:
                return opening.open_file(path)
            except ep.InputError as error:
                raise ep.InputError(str(error).replace(str(path), name)) from None

    def open_robot(self, request: Message) -> Message:
        if not is_body(body := field(request, "body", str)):
            raise ep.InputError(f"the request's body is not {BODY_EXAMPLE}. Reload the page.")
        return opening.open_from_run(self._run(request).folder, body_grid(body))

    def download(self, request: Message) -> bytes:
        drawing, kind = _drawing(request), field(request, "kind", str)
        check_choice("the kind of file", kind, _SUFFIXES)
        return (
            robot_npz(drawing.robot()) if kind == "robot" else world_json(drawing, kind == "world")
        )

    def save(self, request: Message) -> Message:
        content, name = self.download(request), field(request, "path", str).strip()
        if name.startswith("~"):
            raise ep.InputError(f"{name} is outside the studio's folder. Use Download for that.")
        if name.rpartition("/")[2][:1] in ("", ".") or not name.isprintable():
            raise ep.InputError(f"a file cannot be called {name!r}. Give a name, such as hills.")
        if not name.lower().endswith(suffix := _SUFFIXES[request["kind"]]):
            name += suffix
        with self._writing:
            self._workspace.write(name, content, replace=request.get("replace") is True)
        return {"path": name}

    def _episode(self, request: Message) -> episodes.Episode:
        if "drawing" in request:
            gait = field(request, "gait", str), field(request, "period", int | float)
            return episodes.trial(_drawing(request), *gait)
        if (id_ := request.get("id")) is not None:
            check_id(id_)
        return episodes.replay(robots.with_actions(self._run(request), id_))

    def play(self, request: Message) -> Iterator[bytes]:
        return clips.stream(self._episode(request))

    def gif(self, request: Message) -> bytes:
        with self._workspace.scratch() as scratch:
            return clips.gif(self._episode(request), scratch)

    def plan(self, request: Message) -> Message:
        plan = plans.plan_run(self._workspace, _drawing(request), request)
        return {"name": plan.name, "command": plans.command_text(plan.words)}

    def start(self, request: Message) -> Message:
        with self._writing:
            plan = plans.plan_run(self._workspace, _drawing(request), request)
            for name, content in plan.files.items():
                self._workspace.write(name, content)
            self._workspace.path(plan.name).mkdir()
            self._jobs.start(plan.name, plan.words)
        return {"name": plan.name}

    def stop(self, request: Message) -> Message:
        self._jobs.stop(field(request, "run", str))
        return {}

    def resume(self, request: Message) -> Message:
        folder = self._run(request).folder
        name = self._workspace.name_of(folder)
        if (job := self._jobs.all().get(name)) and not (folder / names.CONFIG).exists():
            words = job.words  # it ended before it had written anything
        else:
            words = plans.plan_resume(self._workspace, name, request.get("minutes"))
        self._jobs.start(name, words)
        return {}

    def _run(self, request: Message) -> Run:
        self._workspace.run(name := field(request, "run", str))
        return self._runs.get(name)

    def runs(self, request: Message) -> Message:
        return {"runs": self._runs.standings()}

    def curves(self, request: Message) -> Message:
        listed = [str(name) for name in field(request, "runs", list)]
        axes = field(request, "metric", str), field(request, "against", str)
        return self._runs.curves(listed, *axes)

    def learning(self, request: Message) -> Message:
        return {"curves": learning_curves(self._run(request))}

    def elites(self, request: Message) -> Message:
        return self._runs.elites(field(request, "run", str))

    def generation(self, request: Message) -> Message:
        part = field(request, "number", int | None), field(request, "start", int)
        return robots.generation(self._run(request).folder, *part)

    def descent(self, request: Message) -> Message:
        return robots.descent(self._workspace, self._run(request))
