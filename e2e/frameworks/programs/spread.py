"""Runs a task on each Ray node, and reports what reached the job."""

import json
import os
import socket

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


@ray.remote(num_cpus=0)
def host():
    return socket.gethostname()


ray.init()
hosts = [
    host.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)).remote()
    for node in ray.nodes()
]
report = {"hosts": sorted(ray.get(hosts)), "awkward": os.environ.get("AWKWARD")}
print(json.dumps(report))
