"""Trains a model on two nodes with Kubeflow's SDK alone, and prints what the SDK saw."""

import json
import logging
import sys

from kubeflow.trainer import CustomTrainer, KubernetesBackendConfig, TrainerClient
from kubeflow.trainer.options import Labels, Name

NAME = "from-sdk"


def fit():
    import json

    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    rank = dist.get_rank()
    # Each node sees only one of the two inputs vary, so neither can find both weights alone.
    x = torch.zeros(64, 2)
    x[:, rank] = torch.linspace(-2, 2, 64)
    y = x @ torch.tensor([[2.0], [-3.0]])
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1, bias=False))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    for _ in range(100):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()
    weights = model.module.weight[0].tolist()
    # Kubernetes' client garbles a log that is nothing but JSON.
    print("report", json.dumps({"rank": rank, "size": dist.get_world_size(), "weights": weights}))
    dist.barrier()
    dist.destroy_process_group()


class Warnings(logging.Handler):
    def emit(self, record):
        warnings.append(record.getMessage())


warnings = []
logging.getLogger("kubeflow").addHandler(Warnings(logging.WARNING))

kubeconfig, namespace, patience = sys.argv[1:]
client = TrainerClient(KubernetesBackendConfig(config_file=kubeconfig, namespace=namespace))
client.train(
    trainer=CustomTrainer(func=fit, num_nodes=2, resources_per_node={"cpu": 1}),
    options=[Name(NAME), Labels({"kueue.x-k8s.io/queue-name": "main"})],
)
statuses = [
    client.wait_for_job_status(NAME, {status}, timeout=int(patience), polling_interval=1).status
    for status in ["Running", "Complete"]
]
reports = [
    json.loads(line.removeprefix("report"))
    for step in ["node-0", "node-1"]
    for line in client.get_job_logs(NAME, step)
    if line.startswith("report")
]
runtimes = [runtime.name for runtime in client.list_runtimes()]
print(json.dumps({"statuses": statuses, "reports": reports, "runtimes": runtimes, "warnings": warnings}))
