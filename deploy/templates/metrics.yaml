{{- $name := include "headway.name" . -}}
{{- $reader := printf "%s-metrics-reader" $name -}}
{{- $isProtected := and .Values.metrics.enabled .Values.metrics.secure -}}
{{- if $isProtected -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headway.metadata" (list . $reader) }}
rules:
  - { nonResourceURLs: [/metrics], verbs: [get] }
{{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
{{- if not $.Values.metrics.enabled }}{{ fail "metrics.serviceMonitor.enabled needs metrics.enabled" }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- merge (include "headway.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "headway.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # A series about a job has that job's namespace, not the operator's.
      honorLabels: true
      {{- if $isProtected }}
      scheme: https
      # Nothing vouches for the certificate, so the token is one that can only read metrics.
      tlsConfig: { insecureSkipVerify: true }
      authorization:
        credentials: { name: {{ $reader }}, key: token }
---
apiVersion: v1
kind: ServiceAccount
{{ include "headway.metadata" (list $ $reader $.Release.Namespace) }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
{{ include "headway.metadata" (list $ $reader $.Release.Namespace) }}
  annotations:
    kubernetes.io/service-account.name: {{ $reader }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "headway.metadata" (list $ $reader) }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $reader }} }
subjects:
  - { kind: ServiceAccount, name: {{ $reader }}, namespace: {{ quote $.Release.Namespace }} }
      {{- end }}
{{- end }}
{{- end }}
