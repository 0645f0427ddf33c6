"""Each process sees only one of two inputs vary, so neither can find both weights alone."""

import json
import os
from functools import partial

import jax
import jax.numpy as jnp

jax.config.update("jax_cpu_collectives_implementation", "gloo")
jax.distributed.initialize(
    coordinator_address=f"{os.environ['COORDINATOR_ADDRESS']}:{os.environ['COORDINATOR_PORT']}",
    num_processes=int(os.environ["NUM_PROCESSES"]),
    process_id=int(os.environ["PROCESS_ID"]),
)
rank = jax.process_index()

x = jnp.zeros((64, 2)).at[:, rank].set(jnp.linspace(-2, 2, 64))
y = x @ jnp.array([2.0, -3.0])
on_every_process = partial(jax.pmap, axis_name="processes")


@on_every_process
def descend(weights, x, y):
    gradient = jax.grad(lambda w: jnp.mean((x @ w - y) ** 2))(weights)
    return weights - 0.2 * jax.lax.pmean(gradient, "processes")


weights = jnp.zeros((1, 2))
for _ in range(60):
    weights = descend(weights, x[None], y[None])
total = on_every_process(lambda one: jax.lax.psum(one, "processes"))(jnp.array([rank + 1]))

facts = {
    "rank": rank,
    "size": jax.process_count(),
    "total": total[0].item(),
    "weights": weights[0].tolist(),
}
print(json.dumps(facts))
