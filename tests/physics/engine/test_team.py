"""The CUDA kernel's source on the CPU. Tests with the fixture `kernel` run on it too."""

import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.mesh import join_meshes
from evogym_physics.engine.direct import DirectStepper, Outcome
from physics.engine.test_fast_kernel import assert_same_bits, lively_moments, step, worlds
from physics.engine.test_kernel import run_python


def crumpled(spread):
    """With more candidates than the team has room for at once, if the spread is small."""
    motion, goals = lively_moments()[10]
    positions = np.random.default_rng(0).normal(0.5, spread, motion.positions.shape)
    return motion._replace(positions=positions.astype(np.float32)), goals


@pytest.mark.parametrize("precision", ["fast", "float32"])
def test_no_bit_depends_on_the_order_of_the_threads_or_on_what_the_memory_held(
    running_team, precision
):
    plan, moments = worlds()[0][precision], lively_moments()[::12]

    def results(seed):
        with running_team(seed):
            return [step(plan, *each) for each in moments], step(plan, *crumpled(0.05), substeps=1)

    in_order = results(0)
    for seed in (2, 300):
        assert_same_bits(results(seed), in_order)


def test_a_world_with_more_contacts_than_fit_at_once_meets_them_all(running_team):
    plan, moment = worlds()[0]["float32"], crumpled(0.05)
    theirs, their_report = step(plan, *moment, substeps=1)
    with running_team(seed=5):
        ours, our_report = step(plan, *moment, substeps=1)
    np.testing.assert_allclose(ours.velocities, theirs.velocities, rtol=1e-6, atol=1e-6)
    np.testing.assert_array_equal(our_report.touching, their_report.touching)
    np.testing.assert_array_equal(our_report.unstable, their_report.unstable)
    assert abs(theirs.velocities).max() > 100


def stepper_for(*bodies):
    meshes = [
        linked_mesh(body, links, 30 * index, 0, index) for index, (body, links) in enumerate(bodies)
    ]
    return DirectStepper(join_meshes(meshes, np), len(meshes), None, ep.evogym_physics_constants())


def test_a_world_with_more_points_than_threads_and_with_slits_steps_as_on_the_cpu(running_team):
    """Where a slit ends, nine springs meet at a point."""
    rng = np.random.default_rng(0)
    body = rng.integers(ep.RIGID, ep.V_ACT + 1, (24, 24))
    links = ep.get_full_connectivity(body)
    is_kept = (np.ptp(links, axis=0) == 1) | (links.min(axis=0) % 24 % 7 != 3)

    def moved():
        stepper = stepper_for((body, links[:, is_kept]))
        stepper.actions[:] = np.random.default_rng(1).uniform(0.6, 1.6, len(stepper.actions))
        stepper.motion[0] += np.random.default_rng(2).normal(0, 1e-3, stepper.motion[0].shape)
        assert [stepper.step(), stepper.step()] == [Outcome.STEPPED] * 2
        return stepper.motion[0]

    theirs = moved()
    with running_team(seed=7):
        np.testing.assert_allclose(moved(), theirs, rtol=0, atol=1e-11)


@pytest.mark.parametrize("folded", [0, 1, None])
def test_each_of_several_robots_is_unstable_by_its_own_cells(running_team, folded):
    bodies = np.full((1, 5), ep.H_ACT), np.full((1, 12), ep.H_ACT)
    bodies = bodies if folded == 0 else bodies[::-1]
    with running_team(seed=9):
        stepper = stepper_for(*((body, ep.get_full_connectivity(body)) for body in bodies))
        positions = stepper.motion[0]
        is_short = (positions[:, 0] > 2) == (folded != 0)
        if folded is not None:  # 12 ordered pairs: more than its 5 cells, and fewer than all 17
            positions[is_short, 0] += 8 * positions[is_short, 1]
        assert stepper.step(1) == (Outcome.STEPPED if folded is None else Outcome.UNSTABLE)


def test_the_variable_chooses_it_and_the_reason_names_it(running_team):
    code = "import evogym_physics as ep; print(ep.choose_backend(precision='fast').reason)"
    assert run_python(code, EVOGYM_KERNEL="team").stdout == "the team kernel, on the CPU\n"
