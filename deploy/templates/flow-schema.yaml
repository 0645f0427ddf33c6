{{- if and .Values.flowSchema.install (not .Values.observeOnly) -}}
{{- $name := include "headway.name" . -}}
# Renewals of the Lease would otherwise wait in line behind the operator's own lists and writes.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "headway.metadata" (list . $name) }}
spec:
  matchingPrecedence: 200
  priorityLevelConfiguration: { name: leader-election }
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: { name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, patch]
          namespaces: [{{ include "headway.leaseNamespace" . | quote }}]
{{- end }}
