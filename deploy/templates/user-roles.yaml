{{- if and .Values.userRoles.install (not .Values.observeOnly) }}
{{- range $role, $builtIn := dict "viewer" "view" "user" "edit" "admin" "admin" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headway.metadata" (list $ (printf "%s-%s" (include "headway.name" $) $role)) }}
    {{- if $.Values.userRoles.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-{{ $builtIn }}: "true"
    {{- end }}
rules:
  {{- include (printf "headway.rules.%s" $role) $ | trim | nindent 2 }}
{{- end }}
{{- end }}
{{- if and .Values.userRoles.leaseReaders (not .Values.observeOnly) }}
{{- $name := printf "%s-lease-reader" (include "headway.name" .) }}
---
# A role that is bound in a team's namespace does not reach the Lease, which `headway why` reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headway.metadata" (list . $name (include "headway.leaseNamespace" .)) }}
rules:
  {{- include "headway.rules.leaseReader" . | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "headway.metadata" (list . $name (include "headway.leaseNamespace" .)) }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  {{- range .Values.userRoles.leaseReaders }}
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }} }
  {{- end }}
{{- end }}
