# Three PyTorch processes fit one model, each on data of its own.
# Run it with `headway run examples/pytorch-job.yaml`. The local cluster pulls no image, so there
# the `python` on your PATH must have torch.
apiVersion: v1
kind: ConfigMap
metadata:
  name: regression
data:
  train.py: |
    import torch
    import torch.distributed as dist

    # Reads MASTER_ADDR, MASTER_PORT, RANK and WORLD_SIZE, which the operator has set.
    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()

    total = torch.tensor(rank + 1)
    dist.all_reduce(total)
    print(f"rank {rank} of {size}: all-reduce of rank + 1 gives {total.item()}")

    # A rank sees only one of the three inputs vary, so none can find the weights alone.
    torch.manual_seed(rank)
    x = torch.zeros(64, 3)
    x[:, rank % 3] = torch.randn(64)
    y = x @ torch.tensor([[2.0], [-3.0], [5.0]])

    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(3, 1, bias=False))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    for step in range(61):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(x), y)
        loss.backward()
        optimizer.step()
        if rank == 0 and step % 20 == 0:
            print(f"step {step}: loss {loss.item():.6f}")

    print("weights", *(f"{weight:.2f}" for weight in model.module.weight[0].tolist()))
    dist.barrier()
    dist.destroy_process_group()
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: regression
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template: &trainer
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch:2.7.0-cuda12.6-cudnn9-runtime
              command: [python, /scripts/train.py]
              volumeMounts:
                - name: scripts
                  mountPath: /scripts
          volumes:
            - name: scripts
              configMap:
                name: regression
    Worker:
      replicas: 2
      restartPolicy: Never
      template: *trainer
