import dataclasses

import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.render import colors

ORANGE, BLUE = colors.ACTUATOR_SHADES[ep.H_ACT][1], colors.ACTUATOR_SHADES[ep.V_ACT][1]
ITEM = colors.ITEM_PASSIVE[1]
PIXELS_PER_UNIT = 150  # at the default width and viewport


def frame(positions, info, config=None, **options):
    return np.asarray(ep.render_frame(positions, info, config, **options)[0])


def area(image, color):
    return int((np.asarray(image) == color).all(axis=-1).sum())


def cell_color(positions, info, cell, config=None, **options):
    image, camera = ep.render_frame(positions, info, config, **options)
    x, y = (positions[info.cell_vertices[cell]].mean(axis=0) - camera) * PIXELS_PER_UNIT
    return image.getpixel((int(300 + x), int(150 - y)))


def episode(positions, done=None):
    done = np.zeros(len(positions), bool) if done is None else done
    return ep.RenderStepOutput(positions, None, np.zeros(len(positions)), done)


def moving(positions, points, offset, steps):
    path = np.repeat(positions[None], steps, axis=0)
    path[:, points] += np.linspace(0, 1, steps)[:, None, None] * offset
    return path


def test_each_voxel_is_drawn_in_its_place_and_colour(scene):
    positions, info = scene([[1, 2, 6], [3, 4, 2]])
    rigid, soft, green, orange, blue = (cell_color(positions, info, cell) for cell in range(5))
    assert max(rigid) < 80
    assert min(soft) > 180
    assert (np.argmax(orange), np.argmax(green), np.argmax(blue)) == (0, 1, 2)


def test_actuators_are_shaded_by_length_along_their_own_axis(scene):
    positions, info = scene()
    wide, narrow = positions * (1.3, 1), positions * (0.8, 1)
    assert sum(cell_color(narrow, info, 2)) < sum(ORANGE) < sum(cell_color(wide, info, 2))
    assert cell_color(wide, info, 3) == BLUE
    assert cell_color(wide, info, 2, ep.RenderConfig(dynamic_actuator_colors=False)) == ORANGE


def test_rest_lengths_ratios_and_overrides_set_the_colour(scene):
    positions, info = scene()
    stretched, cells = cell_color(positions * (1.3, 1), info, 2), len(info.cell_types)
    rest_lengths = 1.3 * info.spring_init_rest_length
    assert cell_color(positions, info, 2, spring_rest_length_np=rest_lengths) == stretched
    assert cell_color(positions, info, 2, cell_actuation_np=np.full(cells, 1.3)) == stretched

    overrides = np.full((cells, 3), -1)
    overrides[2] = 255, 0, 255
    assert cell_color(positions, info, 2, cell_color_overrides_np=overrides) == (255, 0, 255)
    assert cell_color(positions, info, 3, cell_color_overrides_np=overrides) == BLUE


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({}, {"show_grid": True}),
        ({"show_grid": True}, {"show_minor_grid": True}),
        ({"show_grid": True}, {"grid_major_every": 3}),
        ({}, {"show_edges": False}),
        ({}, {"edge_width_px": 4}),
        ({}, {"supersample": 1}),
        ({}, {"camera_padding": 2.0}),
        ({}, {"camera_mode": "fit_world"}),
    ],
    ids=str,
)
def test_a_setting_changes_the_picture(scene, base, change):
    before, after = (frame(*scene(), ep.RenderConfig(**s)) for s in (base, base | change))
    assert before.shape == after.shape == (300, 600, 3)
    assert (before != after).any()


def test_size_and_viewport_set_the_scale(scene):
    config = ep.RenderConfig(width=400, height=500, viewport_width=1, show_edges=False)
    image = frame(*scene(), config)
    assert image.shape == (500, 400, 3)
    assert area(image, ORANGE) == pytest.approx(40**2, rel=0.06)


def test_only_fitting_modes_widen_the_view(scene):
    def orange(mode):
        config = ep.RenderConfig(viewport_width=0.5, camera_mode=mode, show_edges=False)
        return area(frame(*scene(), config), ORANGE)

    assert orange("follow") == orange("fixed") == pytest.approx(120**2, rel=0.03)
    assert orange("fit_robot") == pytest.approx((300 / 8) ** 2, rel=0.06)  # 2 cells and padding


@pytest.mark.parametrize(
    ("settings", "share"),
    [({"camera_smoothing": share}, share) for share in (0, 0.25, 1)]
    + [({"camera_mode": "fixed"}, 0)],
)
def test_the_camera_goes_its_share_of_the_way(scene, settings, share):
    positions, info = scene()
    config, shift = ep.RenderConfig(**settings), np.array([0.4, 0])
    _, start = ep.render_frame(positions, info, config)
    _, end = ep.render_frame(positions + shift, info, config, camera_pos=start)
    np.testing.assert_allclose(end - start, share * shift, atol=1e-12)


@pytest.mark.parametrize("offset", [(0, 30), (15, 0)], ids=["up", "right"])
@pytest.mark.parametrize("mode", ["fit_robot", "follow"])
def test_a_fast_robot_stays_in_view_at_full_size(scene, mode, offset):
    positions, info = scene()
    path = moving(positions, info.robot_point_indices, offset, 70)
    frames = ep.render_episode(episode(path), info, ep.RenderConfig(camera_mode=mode))
    assert min(area(image, ORANGE) for image in frames) > 0.8 * area(frames[0], ORANGE) > 0


def test_a_thrown_box_stays_in_view_with_the_robot(scene):
    positions, info = scene(box=True)
    frames = ep.render_episode(
        episode(moving(positions, info.item_point_indices, (7, 3), 70)), info
    )
    assert all(area(image, ORANGE) and area(image, ITEM) for image in frames)


@pytest.mark.parametrize("start", [5, -50], ids=["terrain", "bare floor"])
def test_motion_over_flat_ground_shows(scene, start):
    positions, info = scene()
    here, there = (frame(positions + np.array([start + dx, 0]), info) for dx in (0, 0.2))
    assert (here != there).any(axis=-1).mean() > 0.03


def test_a_world_without_a_robot_is_shown_whole():
    world = ep.EvoWorld()
    world.add_from_array("left", np.full((5, 5), ep.FIXED), 0, 0)
    world.add_from_array("right", np.full((5, 5), ep.SOFT), 90, 20)
    image = frame(*ep.drawable_world(ep.compile_world_template(world, robot_name=None)))
    assert area(image[:, :60], colors.FIXED_BANDS[0])
    assert area(image[:, -60:], ITEM)


def test_an_empty_world_is_the_floor():
    template = ep.compile_world_template(ep.EvoWorld(), robot_name=None)
    assert tuple(frame(*ep.drawable_world(template))[-1, 10]) in colors.FLOOR_BANDS


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 15),
        ({"fps": 10}, 4),
        ({"fps": 200}, 15),
        ({"frame_skip": 50}, 15),
        ({"frame_skip": 25, "real_time": False}, 4),
        ({"target_frames": 5}, 5),
        ({"target_frames": 1}, 1),
        ({"sim_time_per_step": 0.001}, 5),
    ],
    ids=str,
)
def test_frames_in_100_steps(scene, settings, count):
    positions, info = scene()
    config = ep.RenderConfig(width=40, height=20, **settings)
    assert len(ep.render_episode(episode([positions] * 100), info, config)) == count


def test_an_episode_ends_on_the_step_that_ended_it(scene):
    positions, info = scene()
    rgb = np.full((40, 4, 3), -1)
    rgb[17, 2] = 255, 0, 255
    outputs = episode([positions] * 40, done=np.arange(40) >= 17)
    frames = ep.render_episode(outputs, info, robot_cell_rgb_np=rgb)
    assert [area(image, (255, 0, 255)) > 0 for image in frames] == [False, False, True]


@pytest.mark.parametrize("field", [field.name for field in dataclasses.fields(ep.RenderConfig)])
@pytest.mark.parametrize("value", [-1, float("nan"), [2]])
def test_every_setting_refuses_nonsense(field, value):
    with pytest.raises(ep.InputError, match=field):
        ep.RenderConfig(**{field: value})


@pytest.mark.parametrize(
    ("field", "value"),
    [("width", 0), ("height", 2.5), ("max_colors", 257), ("camera_mode", "orbit"), ("widht", 9)],
)
def test_assignments_are_checked_too(field, value):
    with pytest.raises(ep.InputError, match=field):
        setattr(ep.RenderConfig(), field, value)


def test_arrays_that_do_not_fit_are_refused(scene):
    positions, info = scene()
    with pytest.raises(ep.InputError, match=r"shape \(8, 2\).*\(9, 2\)"):
        ep.render_frame(positions[1:], info)
    with pytest.raises(ep.InputError, match="not finite"):
        ep.render_frame(positions * np.nan, info)
    with pytest.raises(ep.InputError, match="world_of"):
        ep.render_frame(positions, None)
