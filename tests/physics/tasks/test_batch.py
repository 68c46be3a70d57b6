import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from helpers import compilations, ground, random_bodies, waves, world_with
from reference.traces import plain_traces_of

pytestmark = pytest.mark.usefixtures("float64", "native")

BODIES = random_bodies(3, seed=5)
ACTIONS = waves(BODIES, 12).swapaxes(0, 1)
KEYS = np.arange(6, dtype=np.uint32).reshape(3, 2)  # raw ones
# Without the item's angle, which is rounding noise while it falls straight, as in EvoGym.
CATCHER = dataclasses.replace(
    ep.get_task("Catcher-v0"), observation=[ep.observations.item_offset, ep.observations.shape]
)


def assert_same(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def rows(tree, index):
    return jax.tree.map(lambda leaf: np.asarray(leaf)[index], tree)


def play(batch, key, actions):
    observations, state = batch.reset(key)
    for action in actions:
        observations, state, _, _ = batch.step(state, action)
    return observations, state


@pytest.mark.parametrize("task_id", ep.TASK_IDS)
def test_every_task_can_be_scanned_with_room_for_evogyms_observations(task_id):
    """Traced and not compiled, to be quick. The parity tests run every task."""
    trace = plain_traces_of(task_id)[0]

    def run(bodies):
        batch = ep.make_batch(task_id, bodies)

        def step(state, action):
            observations, state, rewards, done = batch.step(state, action)
            return state, (observations, rewards, done)

        return jax.lax.scan(step, batch.reset()[1], jnp.ones((4, *bodies.shape)))[1]

    observations, rewards, done = jax.eval_shape(run, np.stack([trace.body] * 3))
    height, width = trace.body.shape
    points = trace.positions.shape[1] - sum(
        obj.point_count
        for obj in ep.get_task(task_id).templates[0].object_templates
        if obj.is_dynamic
    )
    padding = 2 * (2 * height * width + 2 - points)
    assert observations.shape == (4, 3, trace.observations.shape[1] + padding)
    assert rewards.shape == done.shape == (4, 3)


def test_a_users_task_tells_its_end_rule_from_its_time_limit():
    task = ep.Task(
        id="Drop",
        world=world_with(floor=ground()),
        spawn=(1, 9),
        max_steps=4,
        reward=ep.rewards.climb,
        observation=[lambda view: view.robot.y],
        end_rules=[ep.EndRule(lambda view: (view.body[0, 0] == ep.V_ACT) & (view.step == 2), 5.0)],
    )
    batch = ep.make_batch(task, [[[3]], [[4]]])
    first, state = batch.reset()
    steps = []
    for _ in range(6):
        heights, state, rewards, done = batch.step(state, np.ones((2, 1, 1)))
        steps.append((heights[:, 0], rewards, done))
    heights, rewards, done = map(np.array, zip(*steps, strict=True))
    assert done.argmax(axis=0).tolist() == [3, 1]
    assert state.truncated.tolist() == [True, False]
    assert state.terminated.tolist() == state.finished.tolist() == [False, True]
    assert heights[-1].tolist() == [heights[3, 0], heights[1, 1]]
    np.testing.assert_allclose(rewards.sum(axis=0), heights[-1] - first[:, 0] + np.array([0, 5]))
    np.testing.assert_allclose(
        first[:, 0] - heights[-1], 55 * np.array([0.012, 0.006]) ** 2, rtol=0.01
    )
    seen = batch.map_views(lambda view, scale: scale * view.robot.y, state, np.array([1.0, 2.0]))
    np.testing.assert_allclose(seen, heights[-1] * [1, 2])


@pytest.mark.parametrize("task", [CATCHER, "BidirectionalWalker-v0"], ids=["worlds", "memory"])
def test_an_episode_depends_on_its_body_and_key_alone_and_restarts_inside_jit(task):
    batch = ep.make_batch(task, BODIES, jitter=0.01, max_steps=5)
    expected = play(batch, KEYS, ACTIONS[:5])
    assert len(np.unique(expected[1].shift)) == 6

    order = np.array([2, 0, 0])
    with compilations() as compiled:
        others = ep.make_batch(task, BODIES[order], jitter=0.01, max_steps=5)
        assert_same(play(others, KEYS[order], ACTIONS[:5, order]), rows(expected, order))
    assert not compiled

    @jax.jit
    def restarting(batch, state, actions):
        def step(state, action):
            last, state, _, done = batch.step(state, action)
            observations, state = batch.restart(KEYS, state)
            return state, (last, observations, done)

        return jax.lax.scan(step, state, actions)[1]

    # Other draws at first, and the middle member is two steps behind.
    _, state = play(batch, 7, ACTIONS[:2])
    _, state = batch.restart(8, state, where=[False, True, False])
    actions = np.stack([np.roll(ACTIONS[:5, i], 5 * (i == 1) or 3, 0) for i in range(3)], axis=1)
    last, observations, done = jax.device_get(
        restarting(batch, state, np.tile(actions, (2, 1, 1, 1)))
    )
    assert [np.flatnonzero(each).tolist() for each in done.T] == [[2, 7], [4, 9], [2, 7]]
    np.testing.assert_allclose(observations[~done], last[~done], rtol=0, atol=1e-12)
    members = np.arange(3)
    fresh, ended = observations[[2, 4, 2], members], last[[7, 9, 7], members]
    np.testing.assert_allclose(fresh, batch.reset(KEYS)[0], rtol=0, atol=1e-12)
    np.testing.assert_allclose(ended, expected[0], rtol=0, atol=1e-9)


def test_a_jitter_is_an_offset_that_each_episode_draws():
    batch = ep.make_batch("Walker-v0", BODIES, jitter=0.02)
    shifts = jax.vmap(batch.reset)(jax.random.split(jax.random.key(0), 200))[1].shift.reshape(-1, 2)
    np.testing.assert_allclose(
        [shifts.min(0), shifts.max(0)], [[-0.02, 0], [0.02, 0.02]], atol=5e-4
    )
    _, state = play(batch, 3, ACTIONS)
    offset = tuple(state.shift[1].tolist())
    alone = ep.evaluate_actions("Walker-v0", BODIES[1:2], ACTIONS[None, :, 1], offset=offset)
    centres = batch.map_views(lambda view: view.robot.centre, state)
    np.testing.assert_allclose(centres[1], alone.final_centre[0], rtol=0, atol=1e-12)


def test_cut_links_and_an_action_for_each_axis_work_as_in_an_env():
    body = np.array([[3, 6], [4, 3]])
    links, action = ep.get_full_connectivity(body)[:, 1:], np.linspace(0.6, 1.6, 5)
    env = ep.make("Walker-v0", body, links)
    batch = ep.make_batch("Walker-v0", [body] * 2, connections=links)
    observations, _ = play(batch, 0, ep.to_cell_actions(body, [[action] * 2]))
    expected = env.step(env.reset()[1], action)[0]
    np.testing.assert_allclose(observations[1, batch.observation_mask[1]], expected, atol=1e-12)


def test_batches_can_be_made_under_vmap_from_traced_constants():
    def speed(gravity):
        constants = ep.evogym_physics_constants()._replace(gravity=gravity, viscous_drag=0.0)
        batch = ep.make_batch("Walker-v0", [[[3]], [[4]]], constants=constants, jitter=0.5)
        return play(batch, 0, np.ones((1, 2, 1, 1)))[0][:, 1]

    speeds = jax.jit(jax.vmap(speed))(np.array([50.0, 110.0]))
    np.testing.assert_allclose(speeds, -0.003 * np.array([[50, 50], [110, 110]]))


def test_failures_are_statuses_for_traced_bodies():
    @jax.jit
    def statuses(bodies, actions):
        batch = ep.make_batch("Walker-v0", bodies, max_sink_depth=1e-9)
        return batch.step(batch.reset()[1], actions)[1].status

    bodies, actions = np.array([[[3, 0, 3]], [[3, 3, 3]], [[4, 4, 4]]]), np.full((3, 1, 3), 1.6)
    actions[1] = np.nan
    expected = [ep.Status.INVALID_BODY, ep.Status.NON_FINITE, ep.Status.SUNK]
    assert statuses(bodies, actions).tolist() == expected


def test_a_precision_holds_whatever_mode_jax_is_in(backend):
    bodies, actions = [[[3, 4]]], np.array([[[[1.5, 0.7]]]] * 2)
    single, double = (
        ep.make_batch("Walker-v0", bodies, precision=precision, backend=backend)
        for precision in ("float32", "float64")
    )
    play(single, 0, actions)
    rough = jax.jit(play)(single, jax.random.key(0), actions)[0]
    with jax.enable_x64(False):
        exact = play(double, 0, actions)[0]
        assert ep.make_batch("Walker-v0", bodies, backend=backend).precision == "float32"
        with pytest.raises(ep.InputError, match="use_precision"):
            jax.jit(lambda: double.reset())()
    np.testing.assert_array_equal(exact, play(double, 0, actions.copy())[0])  # never rounded
    assert (rough.dtype, exact.dtype) == (np.float32, np.float64)
    np.testing.assert_allclose(rough[0, 2:], exact[0, 2:], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "Walkr-v0"}, "Did you mean Walker-v0"),
        ({"bodies": BODIES[0]}, r"shape \(5, 5\).*body\[None\]"),
        ({"bodies": [[[3]], [[3, 3]]]}, "differ in shape"),
        ({"bodies": [[[3, 3, 3]], [[3, 0, 3]]]}, "body 1 is in 2 pieces"),
        ({"bodies": [[[3]], [[2]]]}, "body 1 has no actuator"),
        ({"bodies": [[[3, 2.5]]]}, "body 0"),
        ({"task": "Climber-v0", "bodies": np.full((1, 5, 9), 3)}, "does not fit"),
        ({"connections": [[0], [1]]}, "one body"),
        ({"jitter": -1}, "jitter is -1"),
        ({"max_steps": 2.5}, "max_steps is 2.5"),
        ({"max_sink_depth": "deep"}, "max_sink_depth is 'deep'"),
        ({"max_sink_depth": np.nan}, "max_sink_depth is nan"),
        ({"precision": "half"}, "unknown precision"),
        ({"backend": "gpu"}, "unknown backend"),
    ],
)
def test_bad_options_are_refused_before_anything_compiles(options, message):
    with compilations() as compiled, pytest.raises(ep.InputError, match=message):
        ep.make_batch(**{"task": "Walker-v0", "bodies": BODIES} | options)
    assert not compiled


def test_bad_calls_are_refused():
    batch = ep.make_batch("Walker-v0", BODIES, jitter=0.02)
    observations, state = batch.reset()
    for call, message in (
        (lambda: batch.step(state, np.ones((3, 25))), r"shape \(3, 25\).*\(3, 5, 5\)"),
        (lambda: batch.step(observations, ACTIONS[0]), "second result"),
        (lambda: batch.step(rows(state, slice(2)), ACTIONS[0]), "batch of 3"),
        (lambda: batch.reset(KEYS[:2]), "one key, or 3"),
        (lambda: batch.reset("seed"), "Give a seed"),
        (lambda: batch.restart(0, state, where=[True]), r"where has shape \(1,\)"),
        (lambda: batch.restart(0, state, where=[0, 1, 2]), "3 truth values"),
    ):
        with pytest.raises(ep.InputError, match=message):
            call()


def test_a_seed_may_be_traced():
    batch = ep.make_batch("Walker-v0", BODIES, jitter=0.001)
    traced, plain = jax.jit(batch.reset)(3)[1], batch.reset(3)[1]
    np.testing.assert_allclose(traced.motion.positions, plain.motion.positions, atol=1e-12)
