{{- $name := include "headway.name" . -}}
{{- $files := include "headway.files" . | fromYaml -}}
{{- $certificate := and (include "headway.hasWebhooks" .) .Values.webhooks.certificateSecret -}}
{{- /* A second observer would only say everything again. */ -}}
{{- $replicas := ternary (min 1 .Values.replicas) .Values.replicas .Values.observeOnly -}}
apiVersion: apps/v1
kind: Deployment
{{ include "headway.metadata" (list . $name .Release.Namespace) }}
spec:
  replicas: {{ $replicas }}
  # An old replica stops only once a new one serves the webhooks.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "headway.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "headway.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "headway.dev/settings-hash" (toYaml $files | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add 30 .Values.shutdownDelaySeconds }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "headway.selector" . | nindent 14 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          {{- with .Values.image }}
          {{- $version := printf ":%s" (.tag | default $.Chart.AppVersion) }}
          {{- with .digest }}{{ $version = printf "%s@%s" $version . }}{{ end }}
          image: {{ printf "%s%s" (list .registry .repository | compact | join "/") $version | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- include "headway.args" . | nindent 12 }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          # A Service leaves out a Pod that lacks the named port, as one may while settings change.
          ports:
            - { name: health, containerPort: 8081, protocol: TCP }
            {{- if .Values.metrics.enabled }}
            - { name: metrics, containerPort: 8443, protocol: TCP }
            {{- end }}
            {{- if include "headway.hasWebhooks" . }}
            - { name: webhooks, containerPort: 9443, protocol: TCP }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: health }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            periodSeconds: 2
            timeoutSeconds: 5
          # A restart lists everything again, so it must not follow from being slow.
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            periodSeconds: 30
            timeoutSeconds: 30
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      {{- if or $files $certificate }}
          volumeMounts:
            {{- if $files }}
            - { name: settings, mountPath: /etc/headway/settings, readOnly: true }
            {{- end }}
            {{- if $certificate }}
            - { name: certificate, mountPath: /etc/headway/certificate, readOnly: true }
            {{- end }}
      volumes:
        {{- if $files }}
        - name: settings
          configMap: { name: {{ $name }} }
        {{- end }}
        {{- with $certificate }}
        - name: certificate
          secret: { secretName: {{ quote . }} }
        {{- end }}
      {{- end }}
{{- if $files }}
---
apiVersion: v1
kind: ConfigMap
{{ include "headway.metadata" (list . $name .Release.Namespace) }}
data:
  {{- toYaml $files | nindent 2 }}
{{- end }}
{{- if gt (int $replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "headway.metadata" (list . $name .Release.Namespace) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "headway.selector" . | nindent 6 }}
{{- end }}
