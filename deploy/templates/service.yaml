{{- if or (include "headway.hasWebhooks" .) .Values.metrics.enabled -}}
apiVersion: v1
kind: Service
{{ include "headway.metadata" (list . (include "headway.serviceName" .) .Release.Namespace) }}
spec:
  selector:
    {{- include "headway.selector" . | nindent 4 }}
  ports:
    {{- if include "headway.hasWebhooks" . }}
    - { name: webhooks, port: 443, targetPort: webhooks, protocol: TCP }
    {{- end }}
    {{- if .Values.metrics.enabled }}
    - { name: metrics, port: 8443, targetPort: metrics, protocol: TCP }
    {{- end }}
{{- end }}
