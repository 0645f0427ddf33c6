"""Trains from a shared checkpoint, with whichever peers torchrun finds, until told to finish."""

import json
import os
import time

import torch
import torch.distributed as dist

CHECKPOINT, FINISH = "/shared/checkpoint", "/shared/finish"
STEPS_IN_AN_EPOCH, LAST_STEPS = 5, 150

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()

model, step = torch.nn.Linear(3, 1, bias=False), 0
if os.path.exists(CHECKPOINT):
    state, step = torch.load(CHECKPOINT)
    model.load_state_dict(state)
resumed_at = step
replicated = torch.nn.parallel.DistributedDataParallel(model)

# A rank sees only one input vary, so the third weight needs a third rank.
torch.manual_seed(rank)
x = torch.zeros(64, 3)
x[:, rank] = torch.randn(64)
y = x @ torch.tensor([[2.0], [-3.0], [5.0]])


def summed(number):
    tensor = torch.tensor(number)
    dist.all_reduce(tensor)
    return tensor.item()


def train(steps, rate):
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(replicated(x), y)
        loss.backward()
        optimizer.step()
    return loss.item()


def report(loss, finished):
    facts = {
        "rank": rank,
        "size": size,
        "total": summed(rank + 1),
        "resumedAt": resumed_at,
        "torchrunPid": os.getppid(),
        "loss": loss,
        "weights": model.weight[0].tolist(),
        "finished": finished,
    }
    print(json.dumps(facts))


# The rate is too low to converge, which leaves that to the group that forms last.
while not summed(int(os.path.exists(FINISH))):
    loss = train(STEPS_IN_AN_EPOCH, rate=0.0001)
    step += STEPS_IN_AN_EPOCH
    if rank == 0:
        torch.save((model.state_dict(), step), f"{CHECKPOINT}.new")
        os.replace(f"{CHECKPOINT}.new", CHECKPOINT)
    report(loss, finished=False)
    time.sleep(0.5)

report(train(LAST_STEPS, rate=0.2), finished=True)
dist.barrier()
dist.destroy_process_group()
