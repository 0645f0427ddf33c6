{{- if .Values.userRoles.install }}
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
