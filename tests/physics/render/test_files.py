from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import evogym_physics as ep

SMALL = {"width": 160, "height": 80}


def read(path):
    """The frames as arrays, and their durations."""
    with Image.open(path) as file:
        pairs = [
            (np.array(frame.convert("RGB")), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(file)
        ]
    return zip(*pairs, strict=True)


def walk(positions, steps):
    return positions + np.arange(steps)[:, None, None] * np.array([0.02, 0])


def ramp_over_fill(shift):
    pixels = np.full((64, 256, 3), (201, 77, 13), np.uint8)
    pixels[:32] = ((np.arange(256) + 3 * np.arange(32)[:, None] + shift) % 256)[..., None]
    return Image.fromarray(pixels)


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
@pytest.mark.parametrize(
    ("settings", "milliseconds"),
    [({}, 630), ({"fps": 30}, 630), ({"fps": 120}, 630), ({"sim_time_per_step": 0.05}, 1050)],
    ids=str,
)
def test_an_animation_lasts_as_long_as_the_episode(scene, tmp_path, suffix, settings, milliseconds):
    positions, info = scene()
    steps = round(milliseconds / 1000 / settings.get("sim_time_per_step", 0.003))
    config = ep.RenderConfig(**SMALL, **settings)
    path = ep.save_animation(walk(positions, steps), info, tmp_path / f"a{suffix}", config)
    _, durations = read(path)
    assert sum(durations) == pytest.approx(milliseconds, rel=0.07)
    assert min(durations) >= 20
    with Image.open(path) as file:
        assert (file.format, file.info["loop"]) == (suffix[1:].upper(), 0)


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".PNG"])
@pytest.mark.parametrize("steps", [1, 3, 18])
def test_the_last_step_is_shown(scene, tmp_path, suffix, steps):
    positions, info = scene()
    path, config = walk(positions, steps), ep.RenderConfig(camera_smoothing=1, supersample=1)
    frames, _ = read(ep.save_animation(path, info, tmp_path / "new" / f"a{suffix}", config))
    np.testing.assert_array_equal(frames[-1], ep.render_frame(path[-1], info, config)[0])


@pytest.mark.parametrize("dither", [False, True])
def test_a_gif_has_one_palette_and_keeps_fills_exact(tmp_path, dither):
    config = ep.RenderConfig(max_colors=6, dither=dither)
    sources = [ramp_over_fill(shift) for shift in (0, 40, 90)]
    frames = np.array(next(read(ep.save_gif(sources, tmp_path / "a.gif", config))))
    assert len(np.unique(frames.reshape(-1, 3), axis=0)) == 6
    assert (frames[:, 32:] == (201, 77, 13)).all()
    greys_of_100 = np.unique(frames[np.array(sources)[..., 1] == 100], axis=0)
    assert (len(greys_of_100) > 1) == dither


def test_optimize_shrinks_a_gif_of_a_busy_backdrop_and_keeps_its_pixels(tmp_path):
    pixels = np.stack(
        [30 * np.random.default_rng(0).integers(8, size=(64, 64), dtype=np.uint8)] * 2
    )
    pixels[1, [0, -1], [0, -1]] = 255
    frames = [Image.fromarray(frame) for frame in pixels]
    plain, optimized = (
        Path(ep.save_gif(frames, tmp_path / f"{optimize}.gif", ep.RenderConfig(optimize=optimize)))
        for optimize in (False, True)
    )
    assert optimized.stat().st_size < 0.7 * plain.stat().st_size
    np.testing.assert_array_equal(np.array(next(read(optimized)))[..., 0], pixels)


def test_a_failed_write_leaves_the_old_file(scene, tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError("no space left")

    path = tmp_path / "a.gif"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(ep.InputError, match="no space"):
        ep.save_animation(*scene(), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_what_cannot_be_written_is_refused(scene, tmp_path):
    with pytest.raises(ep.InputError, match=r"\.gif, \.webp"):
        ep.save_animation(*scene(), tmp_path / "a.avi")
    with pytest.raises(ep.InputError, match="no frames"):
        ep.save_gif([], tmp_path / "a.gif")
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(ep.InputError, match="cannot write"):
        ep.save_animation(*scene(), tmp_path / "folder.png")


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".mp4"])
def test_frames_that_would_not_fit_in_memory_are_refused_undrawn(
    scene, tmp_path, monkeypatch, suffix
):
    positions, info = scene()
    monkeypatch.delattr("evogym_physics.render.frames.draw")
    config = ep.RenderConfig(width=4096, height=4096)
    with pytest.raises(ep.InputError, match=r"for 13 frames, and this needs 72.* target_frames=13"):
        ep.save_animation(walk(positions, 500), info, tmp_path / f"a{suffix}", config)
    with pytest.raises(ep.InputError, match="a lower supersample"):
        ep.RenderConfig(width=4096, height=4096, supersample=8)
