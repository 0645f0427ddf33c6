{{- if and .Values.crds.install (not .Values.observeOnly) }}
{{- range $path, $_ := .Files.Glob "definitions/*.*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- with $crd.spec.conversion }}
{{- $_ := set .webhook.clientConfig.service "name" (include "headway.serviceName" $) }}
{{- $_ := set .webhook.clientConfig.service "namespace" $.Release.Namespace }}
{{- end }}
{{- /* The MPI operator's CRD has the name of ours, and stores its jobs in another version. */}}
{{- $stored := list }}
{{- if eq $crd.metadata.name "mpijobs.kubeflow.org" }}
{{- $found := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $stored = dig "status" "storedVersions" list $found }}
{{- end }}
{{- if not (has "v2beta1" $stored) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
