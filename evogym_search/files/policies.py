"""Learned policies, going out to the player and coming in from Stable-Baselines3."""

import json
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.config import trust
from evogym_search.config.building import build_part
from evogym_search.controllers import LEARNED, built_in, player, senses
from evogym_search.controllers.policies import NETWORK_SETTINGS, LearnedPolicy, block_layout
from evogym_search.files.npz import MOST_PLAIN_BYTES
from evogym_search.genes import Values

_SB3_REMEDY = (
    "Save an MlpPolicy with"
    " np.savez(FILE, **{k: v.cpu().numpy() for k, v in model.policy.state_dict().items()})."
)
_SB3_NETWORKS = {"actor": ("policy_net", "action_net"), "critic": ("value_net", "value_net")}


def reading_of(controller: Any) -> dict[str, np.ndarray]:
    """How a learned policy reads its task's observation. Empty if no observation would do."""
    if not isinstance(controller, LearnedPolicy):
        return {}
    task = ep.get_task(controller.task)
    if (layout := block_layout(task)).shape_at is None:
        return {}
    known = layout._asdict() | {"task": task.id, "max_steps": task.max_steps}
    arrays = {name: np.asarray(value) for name, value in known.items()}
    return arrays | {"angles": arrays["angles"].astype(int)}  # also when there are none


def _is_shape(shape_at: Any, blocks: int, corners: np.ndarray) -> np.ndarray:
    """For each number of EvoGym's observation."""
    return np.insert(np.zeros(blocks, bool), int(shape_at), np.ones(2 * (corners.max() + 1), bool))


def player_arrays(
    settings: dict[str, Any], reading: Values, body: np.ndarray, links: np.ndarray, params: Values
) -> dict[str, Any]:
    """What policy.npz holds, from a controller's settings and what `reading_of` gave."""
    if built_in(settings.get("_target_")) not in LEARNED or trust.named_code(settings):
        raise ep.InputError(
            f"the controller {settings.get('_target_')} is no learned policy. Play the champion's"
            " `actions`, or train one with recipe=learn."
        )
    if not reading:
        raise ep.InputError(
            "this policy senses the robot's shape, which its task's observation lacks."
            " Add ep.observations.shape to the task, and train again."
        )
    policy, corners = build_part("controller", settings, task=""), ep.corner_points(body, links)
    needed = {name: getattr(policy, name) for name in (*NETWORK_SETTINGS, "per_voxel")}
    axes = [(body == code) | (body == ep.CONTRACTILE) for code in (ep.H_ACT, ep.V_ACT)]
    return {
        "format_version": player.POLICY_VERSION,
        "settings": json.dumps(needed),
        **{name: reading[name] for name in ("task", "max_steps", "angles", "scales")},
        "is_shape": _is_shape(reading["shape_at"], len(reading["scales"]), corners),
        "most_points": senses.count_points(body.shape),
        "body": body,
        "corners": corners,
        "is_driven": np.stack(axes, axis=-1),
        **{k: v for k, v in params.items() if not k.startswith(("critic", "return", "train"))},
    }


def player_source() -> bytes:
    return Path(player.__file__).read_bytes()


def _sb3_layers(arrays: Values, network: str) -> list[tuple[np.ndarray, np.ndarray]]:
    hidden, head = _SB3_NETWORKS[network]
    names = (f"mlp_extractor.{hidden}.{2 * index}" for index in range(len(arrays)))
    layers = [*(name for name in names if f"{name}.weight" in arrays), head]
    return [(arrays[f"{name}.weight"].T, arrays[f"{name}.bias"]) for name in layers]


def read_sb3(weights: str | Path | Mapping[str, Any]) -> tuple[Values, dict[str, Any]]:
    """A state dict's arrays, and the controller's settings that they imply."""
    source, given = "the state dict", weights
    if isinstance(weights, str | Path):
        if Path(weights).suffix in (".zip", ".pth", ".pt"):
            raise ep.InputError(f"{weights} holds pickles, which we never load. {_SB3_REMEDY}")
        source = str(weights)
        given = ep.storage.read_arrays(weights, _SB3_REMEDY, MOST_PLAIN_BYTES)
    try:
        arrays = {name: np.asarray(array, np.float32) for name, array in dict(given).items()}  # type: ignore[arg-type]
        layers = _sb3_layers(arrays, "actor")
        widths = [len(layers[0][0])] + [len(biases) for _, biases in layers]
        shapes = [matrix.shape for matrix, _ in layers] + [arrays["log_std"].shape]
        if shapes != [*pairwise(widths), (widths[-1],)]:
            raise ValueError("its layers do not fit together")
        if foreign := [name for name in arrays if "shared_net" in name or "features" in name]:
            raise ValueError(f"it has {foreign[0]}, which a plain MlpPolicy lacks")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds numbers that are not finite")
        if {"obs_mean", "obs_var"} & set(arrays) and not (
            arrays["obs_mean"].shape == arrays["obs_var"].shape == (widths[0],)
        ):
            raise ValueError(f"obs_mean and obs_var need {widths[0]} numbers each")
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ep.InputError(f"{source} is not a usable policy: {cause}. {_SB3_REMEDY}") from None
    return arrays, {"hidden": widths[1:-1], "normalise": "obs_mean" in arrays}


def with_sb3_weights(
    fresh: Values, arrays: Values, policy: LearnedPolicy, body: np.ndarray, links: np.ndarray
) -> Values:
    """A fresh policy of those settings, filled in. A critic of other widths stays fresh."""
    layout, corners = block_layout(ep.get_task(policy.task)), ep.corner_points(body, links)
    rows = np.flatnonzero(policy.used_inputs(body, links))
    columns = np.flatnonzero(np.isin(body, (ep.H_ACT, ep.V_ACT)))
    if layout.shape_at is None or ep.CONTRACTILE in body:
        raise ep.InputError(
            "an import needs the shape in the observation, and no contractile cell."
        )
    order = np.argsort(_is_shape(layout.shape_at, len(layout.scales), corners), kind="stable")
    actor = _sb3_layers(arrays, "actor")
    theirs, ours = (len(actor[0][0]), len(actor[-1][1])), (len(order), len(columns))
    if theirs != ours or len(order) != len(rows):
        raise ep.InputError(
            f"the policy is for another body or task: it has {theirs[0]} inputs and {theirs[1]}"
            f" actions, and this robot has {len(rows)} and {ours[1]} here. Give the robot= and the"
            " task= that it was trained on."
        )
    values = dict(fresh)
    for network in "actor", "critic":
        layers = (
            _sb3_layers(arrays, network) if f"{_SB3_NETWORKS[network][1]}.bias" in arrays else []
        )
        if [len(biases) for _, biases in layers[:-1]] != list(policy.hidden):
            continue
        for index, (matrix, biases) in enumerate(layers):
            is_output = network == "actor" and index == len(layers) - 1
            outputs = columns if is_output else np.arange(len(biases))
            inputs = rows[np.argsort(order)] if index == 0 else np.arange(len(matrix))
            values[f"{network}_weights_{index}"][np.ix_(inputs, outputs)] = matrix
            values[f"{network}_biases_{index}"][outputs] = biases
    values["log_std"].reshape(-1)[columns] = arrays["log_std"]
    if policy.normalise:
        values["input_mean"][rows] = arrays["obs_mean"][order]
        values["input_variance"][rows] = arrays["obs_var"][order]
        values["input_count"][...] = arrays.get("obs_count", 1e6)
    return values | {"trained_body": body.astype(np.int8)}
