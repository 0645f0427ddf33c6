"""Takes a step every PAUSE seconds until told to finish. Only LOUD_RANK says so."""

import json
import os
import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank = dist.get_rank()
print(json.dumps({"rank": rank, "pid": os.getpid()}), flush=True)

step = 0
while True:
    time.sleep(float(os.environ["PAUSE"]))
    votes = torch.tensor(int(os.path.exists("/shared/finish")))
    dist.all_reduce(votes)
    step += 1
    if rank == int(os.environ["LOUD_RANK"]):
        print(json.dumps({"step": step}), flush=True)
    if votes.item() > 0:
        break
dist.destroy_process_group()
