# A RayJob whose tasks run on a head and a worker.
#
#   headway run examples/ray-job.yaml
#
# With Pods as processes it needs `pip install "ray[default]==2.61.0"` and wget on your PATH.
apiVersion: v1
kind: ConfigMap
metadata:
  name: estimate-pi
data:
  pi.py: |
    import random
    import ray

    @ray.remote(scheduling_strategy="SPREAD")
    def hits(seed, throws):
        dice = random.Random(seed)
        return sum(dice.random() ** 2 + dice.random() ** 2 < 1 for _ in range(throws))

    ray.init()
    total = sum(ray.get([hits.remote(seed, 250_000) for seed in range(8)]))
    print(f"pi is about {4 * total / 2_000_000:.2f}, say {len(ray.nodes())} nodes")
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: pi
spec:
  entrypoint: python /program/pi.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    headGroupSpec:
      template: &node
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              env:
                - { name: RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES, value: '200000000' }
              resources:
                limits: { cpu: 1, memory: 2Gi }
              volumeMounts:
                - { name: program, mountPath: /program }
          volumes:
            - name: program
              configMap: { name: estimate-pi }
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        template: *node
