{{- $name := include "headway.name" . -}}
{{- $rules := ternary "headway.observerRules" "headway.rules" .Values.observeOnly -}}
{{- $wide := include (print $rules ".cluster") . -}}
{{- $served := include (print $rules ".served") . -}}
{{- $roles := list (list (include (print $rules ".own") .) (printf "%s-self" $name) .Release.Namespace) -}}
{{- $roles = append $roles (list (include (print $rules ".lease") .) (printf "%s-lease" $name) (include "headway.leaseNamespace" .)) -}}
{{- if .Values.watchNamespace -}}
  {{- $roles = append (append $roles (list $wide $name)) (list $served $name .Values.watchNamespace) -}}
{{- else -}}
  {{- $roles = append $roles (list (print $wide $served) $name) -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{ include "headway.metadata" (list . $name .Release.Namespace) }}
{{- range $roles }}
{{- if first . | trim }}
{{- $kind := ternary "Role" "ClusterRole" (eq (len .) 3) }}
{{- $metadata := include "headway.metadata" (prepend (rest .) $) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- first . | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ index . 1 }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
{{- end }}
