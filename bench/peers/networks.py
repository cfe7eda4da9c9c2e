"""Times a network workload in PyTorch or JAX, and prints the median CPU time in milliseconds.

usage: networks.py {torch,jax} train {fohl,tarnet,conv}
       networks.py {torch,jax} predict {fohl,tarnet}

`train` gives the time of an epoch. `predict` gives that of 100 draws of both outcomes for 1,000
rows. Warm-up and compilation are not counted.

Prediction is written as a careful user would: in a draw all rows share one dropout mask, layers that
do not vary between draws are computed once, and rows go in blocks that fit the cache.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"
import numpy as np

Array = Any
Operators = SimpleNamespace
Parameters = dict[str, list[list[Array]]]

LATENT = 10
DRAWS = 100
BLOCK = 250  # rows predicted at once


@dataclass(frozen=True)
class Workload:
    rows: int
    batch: int
    covariates: tuple[int, ...]
    treatments: int
    epochs: int
    stacks: dict[str, list[int]]


HEADS = {"head0": [200, 100, 100, 2], "head1": [200, 100, 100, 2]}
FOHL_STACKS = {
    "encoder": [34, 50, 50, 2 * LATENT],
    "prior": [13, 50, 50, 2 * LATENT],
    "treatment": [LATENT, 50, 50, 20],
    "outcome": [LATENT + 20, 50, 50, 1],
}
WORKLOADS = {
    "fohl": Workload(10000, 250, (13,), 20, 7, FOHL_STACKS),
    "tarnet": Workload(500, 100, (25,), 1, 25, {"trunk": [25, 200, 200, 200], **HEADS}),
    "conv": Workload(2000, 100, (1, 28, 28), 1, 3, {"trunk": [3136, 200, 200, 200], **HEADS}),
}


def stack(op: Operators, layers: list[list[Array]], h: Array, *rates: float) -> Array:
    """A layer with a rate gets ELU and dropout; a last one without is linear."""
    for index, (weights, bias) in enumerate(layers):
        h = op.linear(h, weights, bias)
        if index < len(rates):
            h = op.dropout(op.elu(h), rates[index]) if rates[index] else op.elu(h)
    return h


def fohl_loss(op: Operators, p: Parameters, x: Array, t: Array, y: Array) -> Array:
    q = stack(op, p["encoder"], op.concat([x, t, y[:, None]]), 0, 0)
    prior = stack(op, p["prior"], x, 0, 0)
    mean, log_sd = q[:, :LATENT], q[:, LATENT:]
    prior_mean, prior_log_sd = prior[:, :LATENT], prior[:, LATENT:]
    z = mean + op.exp(log_sd) * op.normal(mean.shape)
    logits = stack(op, p["treatment"], z, 0, 0)
    outcome = stack(op, p["outcome"], op.concat([z, t]), 0, 0)[:, 0]
    spread = (op.exp(2 * log_sd) + (mean - prior_mean) ** 2) * op.exp(-2 * prior_log_sd)
    kl = prior_log_sd - log_sd + 0.5 * spread - 0.5
    treatment_nll = (op.softplus(logits) - t * logits).sum(-1)
    return (treatment_nll + 0.5 * (y - outcome) ** 2 + kl.sum(-1)).mean()


def tarnet_loss(op: Operators, p: Parameters, x: Array, t: Array, y: Array) -> Array:
    for weights, bias in p.get("conv", []):
        x = op.dropout(op.elu(op.conv(x, weights, bias)), 0.1)
    h = stack(op, p["trunk"], x.reshape(len(x), -1), 0.1, 0.1, 0.1)
    out = (1 - t) * stack(op, p["head0"], h, 0.1, 0.5) + t * stack(op, p["head1"], h, 0.1, 0.5)
    sd = op.softplus(out[:, 1]) + 1e-3
    return (0.5 * ((y - out[:, 0]) / sd) ** 2 + op.log(sd)).mean()


def invariant(op: Operators, p: Parameters, x: Array) -> Array:
    """The part of a prediction that is the same in every draw."""
    return stack(op, p["prior"], x, 0, 0) if "prior" in p else stack(op, p["trunk"][:1], x, 0)


def draw(op: Operators, p: Parameters, h: Array, t: Array) -> Array:
    if "prior" in p:
        z = h[:, :LATENT] + op.exp(h[:, LATENT:]) * op.normal((len(h), LATENT))
        return op.concat([stack(op, p["outcome"], op.concat([z, u]), 0, 0) for u in (0 * t, t)])
    h = stack(op, p["trunk"][1:], op.dropout(h, 0.1), 0.1, 0.1)
    out = op.concat([stack(op, p[head], h, 0.1, 0.5) for head in HEADS])
    return op.concat([out[:, ::2], op.softplus(out[:, 1::2])])


def mask_shape(h: Array, shared: bool) -> tuple[int, ...]:
    return (1 if shared else len(h), h.shape[1], *[1] * (len(h.shape) - 2))


def torch_task(task: str, params: Parameters, arrays: list[Array], batch: int) -> Callable[[], Any]:
    import torch
    import torch.nn.functional as F

    def dropout(h: Array, rate: float) -> Array:
        if task == "predict":
            return h.mul_(F.dropout(torch.ones(mask_shape(h, shared=True)), rate))
        return (F.dropout2d if h.dim() == 4 else F.dropout)(h, rate)

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    op = Operators(
        linear=lambda h, weights, bias: torch.addmm(bias, h, weights),
        conv=lambda x, weights, bias: F.conv2d(x, weights, bias, stride=2, padding=1),
        concat=lambda parts: torch.cat(parts, -1),
        dropout=dropout,
        elu=F.elu,
        exp=torch.exp,
        log=torch.log,
        softplus=F.softplus,
        normal=torch.randn,
    )
    p = {
        name: [[torch.tensor(a, requires_grad=True) for a in layer] for layer in layers]
        for name, layers in params.items()
    }
    adam = torch.optim.Adam([a for net in p.values() for layer in net for a in layer], fused=True)
    data = [torch.tensor(a) for a in arrays]
    loss = fohl_loss if "prior" in p else tarnet_loss

    def train() -> float:
        for rows in torch.randperm(len(data[0])).reshape(-1, batch):
            adam.zero_grad()
            value = loss(op, p, *(a[rows] for a in data))
            value.backward()
            adam.step()
        return float(value.item())

    def predict() -> float:
        with torch.inference_mode():
            for x, t in zip(data[0].split(BLOCK), data[1].split(BLOCK), strict=True):
                h = invariant(op, p, x)
                draws = torch.stack([draw(op, p, h, t) for _ in range(DRAWS)])
        return float(draws.mean())

    return train if task == "train" else predict


def jax_operators(key: Array, shared_masks: bool) -> Operators:
    import jax
    import jax.numpy as jnp

    keys = iter(jax.random.split(key, 12))

    def dropout(h: Array, rate: float) -> Array:
        mask = jax.random.bernoulli(next(keys), 1 - rate, mask_shape(h, shared_masks))
        return h * (mask / (1 - rate))

    return Operators(
        linear=lambda h, weights, bias: h @ weights + bias,
        conv=lambda x, weights, bias: (
            jax.lax.conv(x, weights, (2, 2), "SAME") + bias[:, None, None]
        ),
        concat=lambda parts: jnp.concatenate(parts, -1),
        dropout=dropout,
        elu=jax.nn.elu,
        exp=jnp.exp,
        log=jnp.log,
        softplus=jax.nn.softplus,
        normal=lambda shape: jax.random.normal(next(keys), shape),
    )


def jax_task(task: str, params: Parameters, arrays: list[Array], batch: int) -> Callable[[], Any]:
    import jax
    import jax.numpy as jnp

    loss = fohl_loss if "prior" in params else tarnet_loss

    @jax.jit
    def step(state: Any, rows: Array, data: list[Array]) -> tuple[Any, Array]:
        p, m, v, count, key = state
        key, step_key = jax.random.split(key)
        value, g = jax.value_and_grad(
            lambda p: loss(jax_operators(step_key, False), p, *(a[rows] for a in data))
        )(p)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        p = jax.tree.map(lambda p, m, v: p - rate * m / (jnp.sqrt(v) + 1e-8), p, m, v)
        return (p, m, v, count + 1, key), value

    @jax.jit
    def steps(state: Any, order: Array, data: list[Array]) -> Any:
        return jax.lax.scan(lambda state, rows: step(state, rows, data), state, order)

    @jax.jit
    def block(p: Parameters, key: Array, x: Array, t: Array) -> Array:
        h = invariant(jax_operators(key, True), p, x)
        keys = jax.random.split(key, DRAWS)
        return jax.lax.map(lambda key: draw(jax_operators(key, True), p, h, t), keys)

    zeros = jax.tree.map(jnp.zeros_like, params)
    state = (jax.tree.map(jnp.asarray, params), zeros, zeros, jnp.float32(1), jax.random.PRNGKey(0))
    data = [jnp.asarray(a) for a in arrays]

    def train() -> float:
        nonlocal state
        order = np.random.default_rng().permutation(len(data[0])).reshape(-1, batch)
        if "conv" in params:  # a compiled loop is the faster form only for dense layers
            for rows in order:
                state, value = step(state, rows, data)
        else:
            state, value = steps(state, order, data)
        return float(value.mean())

    def predict() -> float:
        blocks = zip(*(np.split(a, len(a) // BLOCK) for a in arrays[:2]), strict=True)
        draws = [block(state[0], state[-1], x, t) for x, t in blocks]
        return float(np.mean(draws))

    return train if task == "train" else predict


def milliseconds(work: Callable[[], Any], repeats: int) -> list[float]:
    if not np.isfinite(work()):
        sys.exit("the result is not finite")
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(1e3 * (time.process_time() - start))
    return times


def time_task(peer: str, task: str, name: str) -> float:
    workload, random = WORKLOADS[name], np.random.default_rng(0)

    def layer(shape: tuple[int, ...], inputs: int, units: int) -> list[Array]:
        return [(random.normal(size=shape) / (3 * inputs) ** 0.5).astype("f"), np.zeros(units, "f")]

    params = {
        stack_name: [layer((a, b), a, b) for a, b in pairwise(widths)]
        for stack_name, widths in workload.stacks.items()
    }
    if name == "conv":
        params["conv"] = [layer((32, 1, 3, 3), 9, 32), layer((64, 32, 3, 3), 288, 64)]
    rows = workload.rows if task == "train" else 1000
    arrays = [
        random.normal(size=(rows, *workload.covariates)).astype("f"),
        random.integers(0, 2, (rows, workload.treatments)).astype("f"),
        random.normal(size=rows).astype("f"),
    ]
    work = {"torch": torch_task, "jax": jax_task}[peer](task, params, arrays, workload.batch)
    return statistics.median(milliseconds(work, workload.epochs if task == "train" else 3))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(time_task(*sys.argv[1:]))
