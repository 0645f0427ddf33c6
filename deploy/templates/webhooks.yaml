{{- if include "headway.hasWebhooks" . }}
{{- range list "Mutating" "Validating" }}
---
# The operator writes the entries. The object is the chart's, so that they go with the operator.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}WebhookConfiguration
{{ include "headway.metadata" (list $ (include "headway.name" $)) }}
{{- end }}
{{- end }}
