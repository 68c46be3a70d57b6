"""Stiction and slopes, in one world so that few variants are compiled."""

import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.engine.candidates import search
from evogym_physics.engine.stiction import find_grips
from evogym_physics.engine.vectors import from_pairs
from helpers import built, play, points_of

pytestmark = pytest.mark.usefixtures("float64")

ON_TERRAIN, ON_PLANE, ON_SLOPE = 0, 1, 2
# The spawn kicks a block sideways, so creep is measured late. By then a box has left the slope.
STEPS = 80
WINDOWS = {ON_TERRAIN: (40, 79), ON_PLANE: (40, 79), ON_SLOPE: (20, 39)}
FAMILIES = ("terrain", "floor", "ground")


@pytest.fixture(scope="module")
def world():
    hill = np.zeros((5, 10), int)
    for step in range(4):
        hill[step, 2 * step : 2 * step + 2] = 13, 14
        hill[step + 1, : 2 * step + 2] = ep.FIXED
    hill[4] = ep.FIXED
    with jax.enable_x64(True):
        return built(
            robot=([[3, 3]], 2, 1),
            box_a=([[2, 2]], 12, 0),
            box_b=([[2]], 21, 5),
            ground=(np.full((1, 9), ep.FIXED), 0, 0),
            hill=(hill, 20, 0),
        )


def with_families(*families, **fields):
    """Every family is compiled in; those that are not named have no stiffness."""
    chosen = {f"{name}_stiction_stiffness": 2e4 * (name in families) for name in FAMILIES}
    floor = {"floor_static_friction_const": 0.5, "floor_stiction_switch_speed": 0.12}
    constants = ep.stiction_physics_constants(terrain=True, ground=True, **floor | chosen | fields)
    return constants._replace(collision_vel_damping=140.0, ground_vel_damping=0.0)


def drifts(world, constants, force=10.0):
    """How far each object moves once it has settled, under a sideways force on every point."""
    world = world._replace(constants=constants)
    forces = np.tile([force, 0], (len(world.sim_state.positions), 1))
    state, path = play(world, np.ones((STEPS, 2)), external_forces=forces)
    return state, [
        (path[end] - path[start])[points_of(world, object_id)].mean(axis=0)
        for object_id, (start, end) in WINDOWS.items()
    ]


@pytest.fixture(scope="module")
def creep(world):
    with jax.enable_x64(True):
        return drifts(world, with_families())[1]


def test_a_block_creeps_without_stiction(creep):
    assert creep[ON_TERRAIN][0] > 1e-3


@pytest.mark.parametrize("family", ["terrain", "floor"])
def test_stiction_holds_a_block_on_terrain(world, creep, family):
    _, held = drifts(world, with_families(family))
    assert abs(held[ON_TERRAIN][0]) < creep[ON_TERRAIN][0] / 5
    np.testing.assert_array_equal(held[ON_PLANE], creep[ON_PLANE])
    np.testing.assert_array_equal(held[ON_SLOPE], creep[ON_SLOPE])


def test_ground_stiction_holds_a_block_on_the_plane(world):
    # The plane's own friction is all but Coulomb's, so it is turned down to leave a creep.
    _, sliding = drifts(world, with_families(ground_friction_const=0.0))
    _, held = drifts(world, with_families("ground", ground_friction_const=0.0))
    assert sliding[ON_PLANE][0] > 0.01
    assert abs(held[ON_PLANE][0]) < sliding[ON_PLANE][0] / 100


def test_a_large_force_breaks_stiction(world):
    _, pushed = drifts(world, with_families("terrain"), force=40.0)
    assert pushed[ON_TERRAIN][0] > 0.02


@pytest.mark.parametrize("fields", [{"friction_model": 1}, {"friction_model": 2}])
def test_memory_holds_a_block_like_a_spring(world, creep, fields):
    state, held = drifts(world, with_families("terrain", **fields))
    assert abs(held[ON_TERRAIN][0]) < creep[ON_TERRAIN][0] / 5
    remembered = abs(np.array(state.tangential_deformation)).max(axis=1)
    assert remembered[points_of(world, ON_TERRAIN)].max() > 0
    assert not remembered[points_of(world, ON_PLANE)].any()


def test_anchors_hold_a_block(world, creep):
    state, held = drifts(world, with_families("terrain", friction_constraint_mode=1))
    assert abs(held[ON_TERRAIN][0]) < creep[ON_TERRAIN][0] / 5
    anchored = np.flatnonzero(state.friction_anchor_active)
    assert 0 < len(anchored) <= 3
    np.testing.assert_allclose(state.friction_anchor[anchored, 1], 0.1, atol=0.005)


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        ({"friction_model": 1}, {"anchor_stiffness": 0.0}),
        ({"friction_model": 1}, {"breakaway_threshold": 1.0}),
        ({"friction_model": 2}, {"deformation_stiffness": 0.0, "deformation_damping": 0.0}),
        ({"friction_constraint_mode": 1}, {"friction_anchor_correction": 0.0}),
        ({"friction_constraint_mode": 1}, {"friction_anchor_stiffness": 1e30}),
    ],
)
def test_a_model_lets_go_when_a_constant_says_so(world, creep, model, fields):
    _, moved = drifts(world, with_families("terrain", **model, **fields))
    assert moved[ON_TERRAIN][0] > creep[ON_TERRAIN][0] / 2


def test_memory_fades_and_anchors_lapse_out_of_contact(world):
    start = world.sim_state
    aloft = start._replace(
        positions=start.positions + np.array([0, 2.0]),
        tangential_deformation=start.positions * 0 + 1e-3,
        friction_anchor_active=start.point_mask,
    )
    fading, anchored = (
        play(
            world._replace(constants=with_families("terrain", **model)),
            np.ones((1, 2)),
            aloft,
            external_forces=0 * start.positions,
        )[0]
        for model in ({"friction_model": 1}, {"friction_constraint_mode": 1})
    )
    np.testing.assert_allclose(fading.tangential_deformation, 1e-3 * 0.95**30)
    assert not anchored.friction_anchor_active.any()  # 30 substeps outlast the 10 that they persist


@pytest.mark.parametrize(("scope", "grips"), [(0, False), (1, True)])
def test_only_the_wider_scope_grips_a_wall(scope, grips):
    wall = built(robot=([[3]], 1, 2), wall=(np.full((5, 1), ep.FIXED), 0, 0))
    state = wall.sim_state._replace(positions=wall.sim_state.positions + np.array([0.002, 0.03]))
    constants = with_families("terrain", terrain_stiction_scope=scope)

    @jax.jit
    def holding_force(state):
        positions = from_pairs(state.positions)
        contacts = search(positions, wall.collision_data, wall.static_collider_data).contacts
        return find_grips(contacts, state, wall.static_collider_data, constants).extra_forces.sum(0)

    np.testing.assert_allclose(holding_force(state), [0, 2 * 110 * grips], atol=1e-9)


def test_a_box_slides_down_a_slope_without_friction(world):
    _, moved = drifts(world, with_families("terrain"), force=0.0)
    along = np.array([2, -1]) / np.sqrt(5)
    gravity, (early, late) = 110 / np.sqrt(5), 0.003 * (np.array(WINDOWS[ON_SLOPE]) + 1)
    # Friction would leave a third of this. The cells' corners poke the box, so it is not exact.
    assert 0.8 < moved[ON_SLOPE] @ along / (gravity * (late**2 - early**2) / 2) < 1.2
    assert abs(moved[ON_SLOPE] @ [1, 2]) / np.sqrt(5) < 0.03  # and it stays on the surface


def test_auto_falls_back_and_native_is_refused(world, native):
    stiction, slopes = ep.stiction_physics_constants(ground=True), world.static_collider_data
    for options, name in (((stiction,), "stiction"), ((None, slopes), "slopes")):
        assert ep.choose_backend("auto", *options) == ("jax", f"the kernel has no {name}")
        with pytest.raises(ep.InputError, match=f"no {name}: use backend=jax"):
            ep.choose_backend("native", *options)
    assert ep.choose_backend("auto", ep.stiction_physics_constants()).name == "native"
