{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "headway.metadata" (list $ (include "headway.name" $) $.Release.Namespace) }}
spec:
  podSelector:
    matchLabels:
      {{- include "headway.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  # A Node always reaches its own Pods, so the probes need no rule.
  ingress:
    {{- if include "headway.hasWebhooks" $ }}
    {{- if not .webhooksFrom }}{{ fail "networkPolicy.enabled needs networkPolicy.webhooksFrom: the addresses of your API servers" }}{{ end }}
    - ports: [{ port: webhooks, protocol: TCP }]
      from: {{ toJson .webhooksFrom }}
    {{- end }}
    {{- if $.Values.metrics.enabled }}
    - ports: [{ port: metrics, protocol: TCP }]
      {{- with .metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
