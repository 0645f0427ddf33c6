image:
  # Where you pushed the image. Empty for one that is loaded on the Nodes.
  registry: ""
  repository: headway-ui
  # By default the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
replicas: 1
# The header in which your login proxy sends each user's token. The API server must accept that token.
tokenHeader: Authorization
# For the history of GPU-hours: a Service, as namespace/name:port.
prometheus: ""
resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }
imagePullSecrets: []
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
