"""Every tolerance against EvoGym, with its reason. docs/explanation/parity.md has the errors."""

import numpy as np

import evogym_physics as ep
from evogym_physics import observations as blocks

# Rounding grows to about 1e-13 in 50 steps, and any missing rule of the physics to over 1e-4.
POSITION_TOLERANCE = 1e-9
# Velocities magnify a position's error, and an arccos near 1 keeps only half of its digits.
VALUE_TOLERANCE = 1e-7
# EvoGym turns a cosine that rounds above 1 into an angle of 0.0045. So the orientation of an
# object that has not turned is rounding noise of up to that size, and of either sign.
ANGLE_NOISE = 0.005
# A beam has a point on its centre, whose direction is noise. In the sum that gives the sign it
# outweighs the other 32 points until they have turned by about 1/32.
BEAM_SIGN_NOISE = 0.04
# A pile of blocks and an unloaded span are balanced so finely that the order of a sum decides
# which way they go. Their terrain, and scans of it, are compared up to this step only.
LAST_TERRAIN_STEP = {"Traverser-v0": 5, "BridgeWalker-v0": 20}

_TIE = 1e-9  # in cells
_BLOCK_SIZES = {
    blocks.velocity: 2,
    blocks.angle: 1,
    blocks.item_offset: 2,
    blocks.item_velocity: 2,
    blocks.item_angle: 1,
}


def assert_within(errors, tolerance, what):
    errors = np.abs(errors)
    if not np.all(errors <= tolerance):
        first = np.argwhere(~(errors <= tolerance))[0].tolist()
        raise AssertionError(f"{what}: off by up to {errors.max():.3g}, first at index {first}")


def on_the_circle(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def check_positions(trace, positions, robot_points):
    assert positions.shape[1:] == trace.positions.shape[1:], f"{trace}: other points"
    for step, expected in zip(trace.position_steps, trace.positions, strict=True):
        errors = positions[step] - expected
        assert_within(errors[:robot_points], POSITION_TOLERANCE, f"{trace}, robot, step {step}")
        if step <= LAST_TERRAIN_STEP.get(trace.task, step):
            assert_within(errors[robot_points:], POSITION_TOLERANCE, f"{trace}, rest, step {step}")


def _columns(task, robot_points):
    """The columns of each block of known size, and those of the scans that come last."""
    sizes = _BLOCK_SIZES | {blocks.shape: 2 * robot_points}
    columns, start = {}, 0
    for block in filter(sizes.__contains__, task.observation):
        columns[block] = slice(start, start + sizes[block])
        start += sizes[block]
    return columns, slice(start, None) if task.memory is None else slice(0)


def check_observations(trace, ours):
    assert ours.observations.shape == trace.observations.shape, f"{trace}: another observation size"
    task = ep.get_task(trace.task)
    columns, scans = _columns(task, ours.robot_points)
    errors = ours.observations - trace.observations
    errors[0, np.isnan(ours.observations[0])] = 0  # see `replay`

    # Terrain points lie on the edges of the bins when the centre is at half a cell across, or
    # level with it when it is a whole cell up. Rounding then decides which are seen, and only at
    # the reset is ours EvoGym's.
    centres = ours.positions[:, : ours.robot_points].mean(axis=1) / 0.1 - (0.5, 0)
    errors[1:][(abs(centres - np.rint(centres)) < _TIE).any(axis=1)[1:], scans] = 0
    if trace.task == "Traverser-v0":
        later = slice(LAST_TERRAIN_STEP[trace.task] + 1, None)
        bins = centres[later, :1] + 0.5 + np.arange(-5, 6)
        pile_begins = ours.positions[later, ours.robot_points :, 0].min(axis=1, keepdims=True) / 0.1
        errors[later, scans][bins + 0.5 > pile_begins] = 0

    # The robot has not turned at the reset. An item can lie still or fall straight at any time.
    for block in {blocks.angle, blocks.item_angle} & set(columns):
        assert_within(errors[0, columns[block]], ANGLE_NOISE, f"{trace}, first angle")
    for block, steps in (blocks.angle, slice(1)), (blocks.item_angle, slice(None)):
        if block in columns:
            noisy = steps, columns[block]
            turns = [abs(on_the_circle(run.observations[noisy])) for run in (ours, trace)]
            is_signed = turns[1] > (BEAM_SIGN_NOISE if task.item == "beam" else ANGLE_NOISE)
            noise = np.where(is_signed, on_the_circle(errors[noisy]), turns[0] - turns[1])
            assert_within(noise[errors[noisy] != 0], ANGLE_NOISE, f"{trace}, angle")
            errors[noisy] = 0
    assert_within(errors, VALUE_TOLERANCE, f"{trace}, observations")


def check_rewards(trace, ours):
    errors = ours.rewards - trace.rewards
    if trace.task == "Flipper-v0":  # its first reward starts from the angle's noise at the reset
        assert_within(errors[0], 2 * ANGLE_NOISE, f"{trace}, first reward")
        errors = errors[1:]
    assert_within(errors, VALUE_TOLERANCE, f"{trace}, rewards")


def last_status(trace):
    if trace.unstable:
        return ep.Status.UNSTABLE
    return ep.Status.END_RULE if trace.terminated else ep.Status.RUNNING


def check_replay(trace, ours):
    check_positions(trace, ours.positions, ours.robot_points)
    check_rewards(trace, ours)
    check_observations(trace, ours)
    expected = [ep.Status.RUNNING] * (len(trace.actions) - 1) + [last_status(trace)]
    assert ours.statuses.tolist() == expected, f"{trace}: another ending"
    # A finish pays at least 1, and no step that ends a trace earns half of that in another way.
    assert ours.finished == (trace.terminated and trace.rewards[-1] > 0.5), f"{trace}: finish"
