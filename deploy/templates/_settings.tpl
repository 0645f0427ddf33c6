{{- /* What the operator reads from files, by file name. */ -}}
{{- define "headway.files" -}}
{{- $declared := include "headway.declared" . | fromYaml -}}
{{- $files := dict -}}
{{- with .Values.config -}}
  {{- range $path, $instead := $declared.fieldsSetByChart -}}
    {{- $block := $.Values.config -}}
    {{- range initial (splitList "." $path) }}{{ $block = get $block . | default dict }}{{ end -}}
    {{- if hasKey $block (last (splitList "." $path)) -}}
      {{- fail (printf "config.%s is the chart's to set: %s" $path $instead) -}}
    {{- end -}}
  {{- end -}}
  {{- $header := dict "apiVersion" $declared.configVersion "kind" "Configuration" -}}
  {{- $_ := set $files "config.yaml" (mergeOverwrite $header . | toYaml) -}}
{{- end -}}
{{- range $flag := $declared.fileFlags -}}
  {{- with get $.Values.flags $flag }}{{ $_ := set $files $flag . }}{{ end -}}
{{- end -}}
{{- toYaml $files -}}
{{- end }}

{{- define "headway.args" -}}
{{- $declared := include "headway.declared" . | fromYaml -}}
- --health-probe-bind-address=:8081
- --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
{{- if .Values.observeOnly }}
- --observe-only
{{- end }}
{{- with .Values.watchNamespace }}
- --namespace={{ . }}
{{- end }}
{{- with .Values.leaseNamespace }}
- --leader-election-namespace={{ . }}
{{- end }}
- --metrics-bind-address={{ ternary ":8443" "0" .Values.metrics.enabled }}
- --metrics-secure={{ .Values.metrics.secure }}
- --webhook-bind-address={{ ternary "0" ":9443" (empty (include "headway.hasWebhooks" .)) }}
{{- if include "headway.hasWebhooks" . }}
- --register-webhooks
- --webhook-service-name={{ include "headway.serviceName" . }}
{{- range $declared.webhookArgs }}
- {{ . }}
{{- end }}
{{- if .Values.webhooks.certificateSecret }}
- --webhook-cert-dir=/etc/headway/certificate
{{- end }}
{{- end }}
{{- if .Values.config }}
- --config=/etc/headway/settings/config.yaml
{{- end }}
{{- with .Values.featureGates }}
{{- $gates := list }}
{{- range $gate, $isOn := . }}{{ $gates = append $gates (printf "%s=%t" $gate $isOn) }}{{ end }}
- --feature-gates={{ join "," $gates }}
{{- end }}
{{- range $flag, $given := .Values.flags }}
{{- range kindIs "slice" $given | ternary $given (list $given) }}
{{- /* toString writes a million as 1e+06. */}}
{{- $value := kindIs "string" . | ternary . (toJson .) }}
{{- if $value }}
{{- if has $flag $declared.fileFlags }}{{ $value = printf "/etc/headway/settings/%s" $flag }}{{ end }}
{{- /* The kubelet would expand $(NAME). */}}
- {{ printf "--%s=%s" $flag $value | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
