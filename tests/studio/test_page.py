"""The page in a real browser. One file, so that one server and one browser serve it all."""

import base64
import json
import shlex
import signal

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import evogym_physics as ep
import evogym_search as es
from evogym_physics.world.links import first_cell_of_each_piece
from evogym_search.files.individuals import read_log
from evogym_search.report.lineage import ancestry
from evogym_search.studio.drawing import shape_message
from run_helpers import SMALL, summary
from studio_driver import Designer
from studio_helpers import MARKUP, is_red, random_object, reward_at_the_end, saved, saved_objects

pytestmark = pytest.mark.usefixtures("native")


def test_drawing_selecting_and_undoing_survive_a_reload(designer, page):
    designer.keys("5 f")
    designer.drag((0, 0), (7, 0))
    designer.keys("3 b")
    designer.drag((1, 2), (4, 2))  # in one leap of the pointer
    for key, cell in ("1", (1, 1)), ("2", (2, 3)), ("4", (4, 1)), ("6", (3, 3)):
        designer.keys(key)
        designer.drag(cell)
    designer.drag((7, 0), button="right")
    designer.keys("e")
    designer.drag((6, 0))
    ground, body = ((0, 0), [[5] * 6]), [[0, 2, 6, 0], [3, 3, 3, 3], [1, 0, 0, 4]]
    assert saved_objects(designer) == {"ground": ground, "robot": ((1, 1), body)}

    designer.keys("v")
    designer.drag((2, 2), (4, 3), (7, 4))
    designer.keys("Escape")
    designer.drag((5, 2), (6, 3))  # around the left leg
    designer.keys("ArrowUp ArrowRight ArrowRight ArrowDown")  # through the body, which stays whole
    moved = [*body[:2], [0, 0, 1, 4]]
    assert saved_objects(designer) == {"ground": ground, "robot": ((6, 3), moved)}
    designer.keys("Delete" + " Control+z" * 6 + " Control+Shift+z")
    designer.resize(3, 30)
    expect(page.get_by_label("Width")).to_have_value("10")

    designer.reload()
    assert saved_objects(designer) == {"ground": ground, "robot": ((6, 3), body)}
    assert json.loads(saved(designer).read_text())["grid_height"] == 30


def test_objects_links_and_markers(designer, page):
    designer.keys("3 f")
    designer.drag((1, 0), (3, 1))
    designer.keys("1 b")
    designer.drag((1, 2))
    designer.keys("l")
    designer.drag((2.5, 0))
    designer.keys("r m")
    body, links = ep.load_robot(saved(designer, "robot"))
    assert body.tolist() == [[1, 4, 4], [0, 4, 4], [0, 4, 4]]
    every = set(map(tuple, ep.get_full_connectivity(body).T))
    assert every - set(map(tuple, links.T)) == {(5, 8)}

    designer.keys("n f")
    designer.drag((10, 0), (11, 0))
    designer.keys("Control+z Control+y")
    designer.enter("Name", "<b>box</b>")
    designer.keys("d d")
    page.get_by_label("Lock").nth(2).click()
    page.get_by_label("Hide").nth(3).click()
    designer.keys("e")
    designer.drag((10, 0), (16, 0))  # only the last copy can be erased
    page.get_by_label("Hide").nth(3).click()
    designer.keys("v")
    designer.drag((17, 0), (15, 0))
    designer.keys("l")
    designer.drag((14.5, 0))  # which makes the two copies one
    for key, cell in ("s", (20, 1)), ("t", (30, 2)):
        designer.keys(key)
        designer.drag(cell)
    page.get_by_role("combobox", name="Direction").select_option("left")
    page.get_by_label("mirror image").check()
    path = saved(designer, "terrain")
    objects = ep.EvoWorld.from_json(path).objects
    assert {name: (obj.pos, obj.get_connections().tolist()) for name, obj in objects.items()} == {
        "<b>box</b>": ((10, 0), [[0], [1]]),
        "<b>box</b>_2": ((13, 0), [[0, 1], [1, 2]]),
    }
    assert json.loads(path.read_text())["metadata"] == {
        "spawn": {"x": 20, "y": 1},
        "target": {"x": 30, "y": 2},
        "direction": "left",
        "mirror_enabled": True,
    }


def test_faults_show_on_their_cells_while_drawing(designer, page):
    faults = page.locator("#faults")
    designer.keys("2")
    designer.drag((2, 2), (4, 2))
    expect(faults).to_have_text("“robot” has no actuator, so it cannot move.")
    assert is_red(designer, (2, 2), (4, 2), (5, 2)) == [True, True, False]
    designer.keys("3")
    page.mouse.move(*designer.pixels((6, 2))[0])
    page.mouse.down()
    expect(faults).to_contain_text("“robot” is in 2 pieces")
    assert is_red(designer, (4, 2), (6, 2)) == [False, True]
    page.mouse.move(*designer.pixels((5, 2))[0])
    page.mouse.up()
    expect(faults).to_contain_text("No faults")
    designer.keys("5")
    designer.drag((3, 0), (3, 2))
    expect(faults).to_have_text("“ground” and “robot” overlap.")
    assert is_red(designer, (3, 2), (3, 1), (2, 2)) == [True, False, False]
    designer.keys("Control+z l")
    designer.drag((3.5, 2))
    designer.press("Split into objects")
    assert saved_objects(designer) == {
        "robot": ((4, 2), [[2, 3, 3]]),
        "robot_2": ((2, 2), [[2, 2]]),
    }


def test_the_one_cut_that_moves_otherwise_in_evogym_gets_a_warning(designer, page):
    faults = page.locator("#faults")
    designer.keys("3 f")
    designer.drag((2, 2), (3, 3))
    designer.keys("l")
    for link in (2.5, 2), (2, 2.5), (3, 2.5), (2.5, 3):
        expect(faults).to_contain_text("No faults")
        designer.drag(link)
        expect(faults).to_contain_text("otherwise in EvoGym" if link == (2.5, 3) else "No faults")
        assert ep.load_robot(saved(designer, "robot"))[1].shape == (2, 3)
        designer.drag(link)


def test_the_page_finds_the_pieces_that_the_physics_does(designer, page):
    rng = np.random.default_rng(0)
    objects = [random_object("any", rng) for _ in range(60)]
    count = """async (shapes) => {
      const { fromMessage } = await import("./common/shape.js");
      const { pieces } = await import("./design/pieces.js");
      return shapes.map((shape) => pieces(fromMessage(shape)).length);
    }"""
    assert page.evaluate(count, list(map(shape_message, objects))) == [
        len(first_cell_of_each_piece(obj.get_structure(), obj.get_connections())) for obj in objects
    ]


def test_one_finger_draws_and_two_zoom(designer, page):
    session = page.context.new_cdp_session(page)

    def touch(kind, *pixels):
        points = [{"x": x, "y": y, "id": id_} for id_, (x, y) in enumerate(pixels)]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    start, end, left, right, wider = designer.pixels((2, 2), (4, 2), (10, 9), (14, 9), (18, 9))
    touch("Start", start)
    touch("Move", end)
    touch("End")
    touch("Start", left)  # its dot is taken back when the second finger lands
    touch("Start", left, right)
    touch("Move", left, wider)
    touch("End")
    page.mouse.move(*wider)
    expect(page.locator("#place")).to_have_text("14, 9")
    assert saved_objects(designer) == {"robot": ((2, 2), [[3, 3, 3]])}


def test_the_whole_grid_stays_in_view_when_a_tablet_is_turned(designer, page):
    size = page.viewport_size
    designer.wait_for_board()
    page.set_viewport_size({"width": 760, "height": 980})
    page.wait_for_function("innerWidth === 760")
    designer.wait_for_board()
    board = page.locator("#board").bounding_box()
    page.mouse.move(board["x"] + 30, board["y"] + board["height"] / 2 - 2)
    place = page.inner_text("#place")
    page.set_viewport_size(size)
    assert place == "0, 10"


def test_opening_and_saving_lose_nothing_unasked(designer, page, server, cli, tmp_path):
    designer.open("Traverser-v0")
    original = ep.get_task("Traverser-v0").worlds[0].to_json_dict()
    document = json.loads(saved(designer).read_text())
    assert document.pop("metadata")["spawn"] == {"x": 1, "y": 9}
    assert document == original

    (tmp_path / "ragged.txt").write_text("3 3\n4\n")
    np.save(tmp_path / "walker.npy", [[3, 3, 0], [4, 0, 0]])
    designer.press("Open")
    page.locator("[type=file]").set_input_files(tmp_path / "ragged.txt")
    message = cli("robot=ragged.txt").err.removeprefix("evogym-search: ")
    expect(page.locator("dialog").get_by_role("alert")).to_have_text(message)
    page.locator("[type=file]").set_input_files(tmp_path / "walker.npy")
    expect(page.locator("dialog")).to_have_count(0)
    assert ep.load_body(saved(designer, "robot")).tolist() == [[3, 3, 0], [4, 0, 0]]

    (path := server.folder / "mine.json").write_text("precious")
    designer.press("Save")
    page.get_by_label("File name").fill("mine")
    for answer in "Cancel", "Replace":
        assert path.read_text() == "precious"
        designer.press("Save in the folder")
        expect(page.get_by_text("mine.json exists.")).to_be_visible()
        designer.press(answer)
        expect(page.get_by_text("mine.json exists.")).to_have_count(0)
    expect(page.get_by_text("Saved mine.json")).to_be_visible()
    world = ep.EvoWorld.from_json(path)
    assert world.remove_object("robot").pos == (1, 9)
    assert world.to_json_dict()["objects"] == original["objects"]

    designer.keys("m")
    designer.press("New")
    designer.press("Cancel")
    expect(page.locator("#objects li")).to_have_count(len(original["objects"]) + 1)
    designer.keys("5")
    designer.start_anew()
    designer.drag((1, 1))
    assert saved_objects(designer) == {"robot": ((1, 1), [[ep.H_ACT]])}


def test_a_files_other_numbers_come_back_as_they_were(designer, server):
    others = {"seed": 2**63 + 1, "scale": 1.0, "best": -float("inf")}
    text = json.dumps(ep.get_task("Walker-v0").worlds[0].to_json_dict() | others) + "\n"
    (server.folder / "theirs.json").write_text(text)
    designer.open("theirs.json", "Files")
    assert saved(designer).read_text() == text


def test_a_second_tab_does_not_write_over_the_draft(designer, page, server):
    with page.expect_popup() as opened:
        page.evaluate("address => void open(address)", server.address)
    with opened.value as other:
        Designer(other).drag((1, 1), (2, 1))
        expect(page.locator("#objects")).to_contain_text("robot, 2 voxels")
    designer.drag((3, 1))
    designer.reload()
    assert saved_objects(designer) == {"robot": ((1, 1), [[3, 3, 3]])}


def test_a_drawing_plays_and_can_be_paused_scrubbed_and_downloaded(designer, page):
    designer.keys("p")
    player = page.locator("#trial")
    expect(player).to_contain_text("there is no robot")
    designer.keys("p")
    designer.enter("Steps", 60)
    designer.draw_tutorial()
    page.get_by_role("link", name="Try it").click()
    last = reward_at_the_end(player, 60)
    pictures = []
    for step in 0, 30:
        player.get_by_label("Step", exact=True).fill(str(step))
        expect(player.get_by_label("Step shown")).to_have_text(f"{step} / 60")
        assert (player.get_by_label("Reward").inner_text() == "reward 0.000") == (step == 0)
        pictures.append(player.locator("canvas").evaluate("canvas => canvas.toDataURL()"))
    assert pictures[0] != pictures[1]
    player.get_by_label("Speed").select_option("0.05")
    page.evaluate(
        "() => ['Play', 'Pause'].forEach(n => document.querySelector(`[title=${n}]`).click())"
    )
    expect(player.get_by_label("Step shown")).to_have_text("30 / 60")
    designer.press("Play")
    assert reward_at_the_end(player, 60) == last
    with page.expect_download() as download:
        designer.press("GIF")
    assert Image.open(download.value.path()).n_frames > 1


def test_runs_are_explored_down_to_a_robot_in_the_designer(designer, page, server):
    run, log = server.folder / "afpo", read_log(server.folder / "afpo/individuals.csv")
    front = "".join(f"{id_},{id_},{-id_},{log.body[id_]}\n" for id_ in (0, 1))
    (run / "front.csv").write_text("id,objective_0,objective_1,body\n" + front)
    (run / "learning.csv").write_text("body,policy_steps,return\n|33|,10,1\n|44|,10,2\n")
    designer.go("explore")
    dialog = page.locator("dialog")

    designer.choose_run(MARKUP)
    designer.press("Play champion")
    champion = es.load_champion(server.folder / MARKUP)
    assert reward_at_the_end(dialog, champion.steps) == f"{champion.reward:.3f}"
    designer.keys("Escape")

    designer.choose_run("map_elites")
    expect(page.locator(".map button")).to_have_count(11)
    page.get_by_label("Compare afpo").check()
    expect(page.locator("#run .curves polyline")).to_have_count(2)
    expect(page.get_by_role("row", name="strategy._target_")).to_contain_text("MapElites")

    designer.choose_run("afpo")
    expect(page.get_by_role("region", name="Learning").locator("polyline")).to_have_count(2)
    line = page.get_by_role("region", name="Ancestry").locator(".robot b")
    expect(line).to_have_text([f"{robot.fitness:.3f}" for robot in ancestry(run)])
    cards = page.get_by_role("region", name="A generation's robots").locator(".robot small")
    expect(cards).to_have_count(8)  # their arrival sets the field
    page.get_by_label("Generation", exact=True).fill("0")
    fittest_first = [f"#{id_}" for id_ in (-log.fitness[:8]).argsort(kind="stable")]
    expect(cards).to_have_text(fittest_first)
    page.locator(".dot").last.click()
    expect(dialog).to_contain_text("the controller of robot 1 was not kept")
    designer.press("Open in Design")
    expect(page.locator("#objects")).to_contain_text("robot, 25 voxels")
    expect(page.get_by_label("Steps", exact=True)).to_have_value("40")


def test_a_refused_request_is_explained_and_the_drawing_stays(designer, page, server):
    designer.drag((1, 1))
    page.evaluate("history.replaceState(null, '', '/stale/')")  # as after a restart of the server
    designer.press("Save")
    designer.press("Save in the folder")
    expect(page.locator("#trouble")).to_contain_text("lacks the studio's token")
    assert not (server.folder / "world.json").exists()
    assert page.reload().status == 403
    page.goto(server.address)
    expect(page.locator("#objects")).to_contain_text("robot, 1 voxel")


@pytest.mark.posix
def test_a_run_is_started_stopped_and_resumed_until_the_server_is_lost(designer, page, server):
    """It ends the server, so it comes last."""
    folder, card = server.folder, page.locator("#progress")
    (folder / "numpy.py").write_text("raise SystemExit('a file in the folder was run')")
    designer.open("Walker-v0")
    designer.enter("Steps", 40)
    designer.keys("f")
    designer.drag((1, 1), (5, 5))
    designer.keys("p")
    page.get_by_text("Name, seed and more").click()
    page.get_by_label("Minutes").fill("10")
    page.get_by_label("More settings").fill(" ".join(w for w in SMALL if "episode" not in w))
    page.get_by_label("Run's name").fill("my run")
    expect(page.locator("#planned code")).to_contain_text("'run_dir=my run'")
    command = page.locator("#planned code").inner_text()
    designer.press("Train a controller")
    expect(card.locator(".badge")).to_have_text("running")
    expect(card.locator("code")).to_have_text(command)
    assert shlex.split(command)[1:3] == ["task=Walker-v0", "robot=drawings/my run.npz"]
    expect(card.locator("polyline")).to_have_count(1)
    expect(card.get_by_text("Play the best")).to_be_visible()

    designer.press("Stop")
    expect(card.locator(".badge")).to_have_text("stopped")
    stopped = summary(folder / "my run")
    expect(page.locator("#trial")).to_contain_text("The champion of my run")
    champion = stopped["champion"]
    assert champion["body"] == [[ep.H_ACT] * 5] * 5
    assert reward_at_the_end(page.locator("#trial"), 40) == f"{champion['reward']:.3f}"

    designer.reload()
    designer.press("Resume")
    generations = card.locator("dd").nth(2).element_handle()
    is_past = "([shown, count]) => Number(shown.textContent.replaceAll(',', '')) > count"
    page.wait_for_function(is_past, arg=[generations, stopped["generations"]])
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait() == 0
    assert summary(folder / "my run")["generations"] > stopped["generations"]

    expect(page.locator("#trouble")).to_contain_text("does not answer")
    designer.go("design")
    designer.keys("e")
    designer.drag((1, 5))
    cells = base64.b64encode(bytes([3] * 20 + [0] + [3] * 4)).decode()
    is_in_draft = "cells => Object.values(localStorage).join().includes(cells)"
    page.wait_for_function(is_in_draft, arg=cells)
