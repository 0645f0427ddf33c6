# What Kubeflow's SDK reads outside a user's own namespace. Every signed-in user may read both.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headway-training-runtime-reader
rules:
  - apiGroups: [trainer.kubeflow.org]
    resources: [clustertrainingruntimes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headway-training-runtime-reader
roleRef:
  { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headway-training-runtime-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:authenticated' }
---
apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow-system
---
# The SDK warns at each start if it cannot read this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeflow-trainer-public
  namespace: kubeflow-system
data:
  kubeflow_trainer_version: v2.3.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headway-trainer-version-reader
  namespace: kubeflow-system
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [kubeflow-trainer-public]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headway-trainer-version-reader
  namespace: kubeflow-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: headway-trainer-version-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:authenticated' }
