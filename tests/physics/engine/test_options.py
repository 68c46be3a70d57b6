"""Contractile cells, external forces and the Euler integrator."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from helpers import built, ground, play, step_world, waves

pytestmark = pytest.mark.usefixtures("float64")


def with_middle(code):
    return np.array([[2, 2, 2], [1, code, 2], [2, 0, 2]])


@pytest.mark.parametrize(("code", "axis"), [(ep.H_ACT, 0), (ep.V_ACT, 1)])
def test_a_contractile_cell_on_one_axis_is_that_axis_actuator(native, code, axis):
    actions = 1.1 + 0.5 * np.sin(0.3 * np.arange(30))
    _, expected = play(built(robot=(with_middle(code), 1, 1), ground=ground()), actions[:, None])

    world = built(robot=(with_middle(ep.CONTRACTILE), 1, 1), ground=ground())
    state = world.sim_state
    for action in actions:
        per_axis = np.ones((2, 9))
        per_axis[axis] = action  # cells that are no actuators ignore theirs
        state = step_world(
            world, ep.set_per_axis_goals(state, world.per_axis_info, *per_axis), None
        )
    assert abs(expected[-1] - world.sim_state.positions).max() > 0.01
    np.testing.assert_array_equal(state.positions, expected[-1])


def test_the_same_holds_on_the_dense_grid_in_a_task(backend):
    bodies = np.array([np.pad(with_middle(code), ((2, 0), (0, 2))) for code in (3, 6, 4, 6)])
    actions = np.ones((4, 12, 5, 5, 2))
    actions[:2, ..., 0] = actions[2:, ..., 1] = waves(bodies[:1], 12)[0]
    result = ep.evaluate_actions("Walker-v0", bodies, actions, backend=backend, chunk_size=4)
    horizontal, both_h, vertical, both_v = result.final_centre.tolist()
    assert horizontal == both_h != vertical == both_v


def test_compact_actions_reach_the_same_springs():
    world = built(robot=([[2, 6], [4, 3]], 0, 1))
    info, state = world.per_axis_info, world.sim_state
    h, v = jnp.array([9, 0.7, 9, 1.3]), jnp.array([9, 1.2, 0.8, 9])
    full = ep.set_per_axis_goals(state, info, h, v).spring_rest_length_goal
    compact = ep.set_per_axis_goals_compact(state, info, [0.7, 1.3, 9, 9], [1.2, 0.8, 9, 9])
    np.testing.assert_array_equal(compact.spring_rest_length_goal, full)
    assert np.unique(np.round(np.array(full / state.spring_init_rest_length), 9)).tolist() == [
        *(0.7, 0.8, 1.0, 1.2, 1.3)
    ]
    with pytest.raises(ep.InputError, match=r"takes \(4,\)"):
        ep.set_per_axis_goals(state, info, h[:2], v)


def test_an_external_force_is_held_through_euler_steps(backend):
    world = built(robot=([[3]], 0, 5))
    euler = world.constants._replace(integrator=1, viscous_drag=0.0)
    force = np.tile([40.0, 110.0], (4, 1))
    state = ep.env_step(
        world.sim_state, world.topology, euler, [1.0], world.actuator_info,
        external_forces=force, backend=backend,
    )  # fmt: skip
    np.testing.assert_allclose(state.velocities, np.tile([40 * 0.003, 0], (4, 1)), atol=1e-9)
    shift = 40 * 1e-4**2 * 30 * 31 / 2  # RK4 would give 30 · 30 / 2
    np.testing.assert_allclose((state.positions - world.sim_state.positions)[:, 0], shift)
    assert not state.external_forces.any()


def test_a_force_of_another_shape_is_refused():
    world = built(robot=([[3]], 0, 5))
    with pytest.raises(ep.InputError, match=r"Give \(4, 2\)"):
        step_world(world, world.sim_state, [1.0], external_forces=np.ones(2))


def test_only_fields_that_choose_code_are_static():
    constants = ep.evogym_physics_constants()
    structure = jax.tree.structure(constants)
    assert jax.tree.structure(constants._replace(gravity=1.0, anchor_stiffness=2.0)) == structure
    assert jax.tree.structure(constants._replace(integrator=1)) != structure
