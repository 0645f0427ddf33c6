"""Each process has two of four groups of rows. The master also runs the tracker."""

import hashlib
import json
import os
import socket
import time

import numpy as np
import xgboost
from xgboost import collective
from xgboost.tracker import RabitTracker


def address_once_ready(name):
    while True:
        try:
            return socket.gethostbyname(name)
        except socket.gaierror as error:
            print(f"waiting for {name}: {error}")
            time.sleep(1)


master, port = address_once_ready(os.environ["MASTER_ADDR"]), int(os.environ["MASTER_PORT"])
task = os.environ["RANK"]
if task == "0":
    tracker = RabitTracker(int(os.environ["WORLD_SIZE"]), master, port, sortby="task")
    tracker.start()

with collective.CommunicatorContext(
    dmlc_tracker_uri=master, dmlc_tracker_port=port, dmlc_task_id=task, dmlc_retry=10
):
    rank = collective.get_rank()
    groups = np.repeat([2.0 * rank, 2.0 * rank + 1], 50)
    rows = xgboost.DMatrix(groups.reshape(-1, 1), label=10 * (groups + 1))
    booster = xgboost.train({"tree_method": "hist", "nthread": 1}, rows, num_boost_round=40)
    facts = {
        "version": xgboost.__version__,
        "rank": rank,
        "size": collective.get_world_size(),
        "total": collective.allreduce(np.array([rank + 1]), collective.Op.SUM).item(),
        "predictions": booster.inplace_predict(np.arange(4.0).reshape(-1, 1)).tolist(),
        "model": hashlib.sha256(booster.save_raw()).hexdigest(),
    }
    print(json.dumps(facts))

if task == "0":
    tracker.wait_for()
