{{- if and .Values.crds.install (not .Values.observeOnly) }}
{{- range $path, $_ := .Files.Glob "definitions/*.*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- with $crd.spec.conversion }}
{{- $_ := set .webhook.clientConfig.service "name" (include "headway.serviceName" $) }}
{{- $_ := set .webhook.clientConfig.service "namespace" $.Release.Namespace }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
