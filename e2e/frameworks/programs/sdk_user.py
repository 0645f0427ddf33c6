"""Takes a job through its life with Kubeflow's SDK alone, and prints what the SDK saw."""

import json
import sys

from kubeflow.training import TrainingClient

NAME = "from-sdk"


def add_up_ranks():
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    total = torch.tensor(dist.get_rank() + 1)
    dist.all_reduce(total)
    print(f"rank {dist.get_rank()} of {dist.get_world_size()}: total {total.item()}")
    dist.barrier()
    dist.destroy_process_group()


def listed():
    return [job.metadata.name for job in client.list_jobs()]


kubeconfig, namespace, patience = sys.argv[1:]
client = TrainingClient(config_file=kubeconfig, namespace=namespace)
client.create_job(name=NAME, train_func=add_up_ranks, num_workers=2, num_procs_per_worker=1)
client.wait_for_job_conditions(NAME, wait_timeout=int(patience), polling_interval=1)

facts = {
    "listed": listed(),
    "succeeded": client.is_job_succeeded(NAME),
    "masters": client.get_job_pod_names(NAME, is_master=True),
    "logs": client.get_job_logs(NAME, is_master=False)[0],
}
client.delete_job(NAME)
print(json.dumps({**facts, "listedAfterDeletion": listed()}))
