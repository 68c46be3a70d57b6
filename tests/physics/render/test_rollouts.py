from pathlib import Path

import jax
import numpy as np
import pytest

import evogym_physics as ep

BODY = np.array([[3, 0], [4, 3]])  # the empty cell leaves padding among the points


@pytest.fixture
def env(float64, native):
    return ep.make("Thrower-v0", BODY)


def test_top_k_from_positions_and_from_actions_agree(env, tmp_path):
    actions = np.random.default_rng(0).uniform(0.6, 1.6, (15, 3, env.n_actuators))
    _, start = env.reset()
    starts = jax.tree.map(lambda array: np.stack([array] * 3), start)
    _, outputs = jax.lax.scan(jax.vmap(ep.make_render_episode_step(env)), starts, actions)
    info, rewards = env.world_of().render_info, [1.0, np.nan, 2.0]
    kept, rerun = (ep.RenderConfig(output_dir=tmp_path / name) for name in ("kept", "rerun"))

    paths = [Path(path) for path in ep.render_top_k(outputs, rewards, info, kept, 2, 7)]
    assert paths == [tmp_path / "kept" / f"gen0007_rank{rank}.gif" for rank in (0, 1)]
    best = ep.render_episode(jax.tree.map(lambda array: array[:, 2], outputs), info)
    alone = Path(ep.save_gif(best, tmp_path / "best.gif"))
    assert paths[0].read_bytes() == alone.read_bytes() != paths[1].read_bytes()
    replayed = ep.rerun_top_k(env, start, actions, rewards, 2, rerun)
    assert [Path(path).read_bytes() for path in replayed] == [path.read_bytes() for path in paths]


def test_padding_is_not_drawn_and_the_item_is_followed(env):
    world = env.world_of()
    positions, info = np.array(world.sim_state.positions), world.render_info
    np.testing.assert_array_equal(info.item_point_indices, world.dynamic_terrain_point_indices)
    image, _ = ep.render_frame(positions, info)
    positions[~np.asarray(world.sim_state.point_mask)] = np.nan
    assert np.isnan(positions).any()
    assert ep.render_frame(positions, info)[0] == image
