{{- with .Values.metrics.prometheusRule }}
{{- if and .enabled (not $.Values.observeOnly) }}
{{- if not $.Values.metrics.serviceMonitor.enabled }}
{{- fail "metrics.prometheusRule.enabled needs metrics.serviceMonitor.enabled, whose job its rules select" }}
{{- end }}
{{- /* Each release alerts on its own series alone, so that no two fire for one thing. */}}
{{- $rules := $.Files.Get "alerts.yaml" | replace `job=~".+"` (printf `job="%s"` (include "headway.serviceName" $)) -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "headway.name" $ }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- merge (include "headway.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
spec:
  {{- $rules | replace "> 900" (printf "> %d" (int .stalledSeconds)) | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
