{{- /* The operator looks for its webhook configurations under this name, so it is no setting. */ -}}
{{- define "headway.name" -}}
{{ .Chart.Name }}{{ with .Values.watchNamespace }}-{{ . }}{{ end }}
{{- end }}

{{- define "headway.serviceName" -}}
{{- $name := include "headway.name" . -}}
{{- if gt (len $name) 63 }}{{ trunc 54 $name }}-{{ sha256sum $name | trunc 8 }}{{ else }}{{ $name }}{{ end -}}
{{- end }}

{{- define "headway.leaseNamespace" -}}
{{ .Values.leaseNamespace | default .Release.Namespace }}
{{- end }}

{{- /* Empty unless it serves webhooks. */ -}}
{{- define "headway.hasWebhooks" -}}
{{ if and .Values.webhooks.enabled (not .Values.observeOnly) }}yes{{ end }}
{{- end }}

{{- define "headway.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "headway.labels" -}}
{{ include "headway.selector" . }}
app.kubernetes.io/part-of: headway
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- /* Takes the chart's context, a name, and a namespace unless the kind has none. */ -}}
{{- define "headway.metadata" -}}
metadata:
  name: {{ index . 1 }}
  {{- range slice . 2 }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "headway.labels" (first .) | nindent 4 }}
{{- end }}
