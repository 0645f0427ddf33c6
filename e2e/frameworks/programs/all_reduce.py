"""Sums a number from every rank. With HOLD set, it then runs on until that file exists."""
import json
import os
import socket
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.allreduce(world.rank + 1)
hosts = world.gather(socket.gethostname())
if world.rank == 0:
    print(json.dumps({"total": total, "hosts": hosts}), flush=True)
while "HOLD" in os.environ and not os.path.exists(os.environ["HOLD"]):
    time.sleep(0.2)
world.barrier()
