# Two JobSets and a queue with room for one: the second waits until the first has finished.
# Run it with `npm start`, or `headway run examples/queued-jobsets.yaml`.
# The `simulate.headway.dev` annotations matter only where Pods are simulated.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: standard
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: research
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: standard
          resources:
            # Each JobSet below has nine Pods of one CPU.
            - name: cpu
              nominalQuota: 9
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: team
spec:
  clusterQueue: research
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: first
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  ttlSecondsAfterFinished: 2
  network:
    enableDNSHostnames: true
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        spec:
          parallelism: 4
          completions: 4
          backoffLimit: 0
          template:
            metadata:
              annotations:
                simulate.headway.dev/run-for: 3s
            spec:
              restartPolicy: Never
              containers:
                - name: worker
                  image: busybox:1.37
                  command: [sh, -c, 'echo "working as $HOSTNAME"; sleep 3']
                  resources:
                    requests:
                      cpu: 1
    - name: driver
      replicas: 1
      template:
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata:
              annotations:
                simulate.headway.dev/run-for: 3s
            spec:
              restartPolicy: Never
              containers:
                - name: driver
                  image: busybox:1.37
                  command: [sh, -c, 'echo "driving as $HOSTNAME"; sleep 3; echo done']
                  resources:
                    requests:
                      cpu: 1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: second
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  ttlSecondsAfterFinished: 2
  network:
    enableDNSHostnames: true
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        spec:
          parallelism: 4
          completions: 4
          backoffLimit: 0
          template:
            metadata:
              annotations:
                simulate.headway.dev/run-for: 3s
            spec:
              restartPolicy: Never
              containers:
                - name: worker
                  image: busybox:1.37
                  command: [sh, -c, 'echo "working as $HOSTNAME"; sleep 3']
                  resources:
                    requests:
                      cpu: 1
    - name: driver
      replicas: 1
      template:
        spec:
          parallelism: 1
          completions: 1
          backoffLimit: 0
          template:
            metadata:
              annotations:
                simulate.headway.dev/run-for: 3s
            spec:
              restartPolicy: Never
              containers:
                - name: driver
                  image: busybox:1.37
                  command: [sh, -c, 'echo "driving as $HOSTNAME"; sleep 3; echo done']
                  resources:
                    requests:
                      cpu: 1
