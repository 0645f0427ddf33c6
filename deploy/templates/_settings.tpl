{{- /* What the operator reads from files, by file name. */ -}}
{{- define "headway.files" -}}
{{- $declared := include "headway.declared" . | fromYaml -}}
{{- $files := dict -}}
{{- with .Values.config -}}
  {{- $config := deepCopy . -}}
  {{- /* Upstream's own file has these, and the chart does the same by other means. */ -}}
  {{- $usual := dict "health" (dict "healthProbeBindAddress" ":8081") "webhook" (dict "port" 9443) "metrics.bindAddress" ":8443" "leaderElection" (dict "leaderElect" true "resourceName" $declared.leaseName) -}}
  {{- $refusals := list -}}
  {{- range $path, $instead := $declared.fieldsSetByChart -}}
    {{- $block := $config -}}
    {{- $field := last (splitList "." $path) -}}
    {{- range initial (splitList "." $path) }}{{ $block = get $block . | default dict }}{{ end -}}
    {{- if and (hasKey $usual $path) (eq (toJson (get $block $field)) (toJson (get $usual $path))) -}}
      {{- $_ := unset $block $field -}}
    {{- else if hasKey $block $field -}}
      {{- $refusals = append $refusals (printf "config.%s is the chart's to set: %s" $path $instead) -}}
    {{- end -}}
  {{- end -}}
  {{- with $refusals }}{{ fail (join "; " .) }}{{ end -}}
  {{- $header := dict "apiVersion" $declared.configVersion "kind" "Configuration" -}}
  {{- $_ := set $files "config.yaml" (mergeOverwrite $header $config | toYaml) -}}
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
