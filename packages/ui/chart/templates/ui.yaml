{{- $labels := dict "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name }}
{{- $metadata := dict "name" .Release.Name "namespace" .Release.Namespace "labels" $labels }}
{{- $image := .Values.image }}
{{- $name := list $image.registry $image.repository | compact | join "/" }}
{{- $version := $image.digest | empty | ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) }}
# It says where the API server is, and has no user.
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: here
    contexts:
      - name: here
        context: { cluster: here }
    clusters:
      - name: here
        cluster:
          server: https://kubernetes.default.svc
          certificate-authority: ca.crt
---
apiVersion: v1
kind: Service
metadata: {{ toJson $metadata }}
spec:
  selector: {{ toJson $labels }}
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ toJson $metadata }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ merge (dict) $labels .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ui
          image: {{ print $name $version | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - --kubeconfig=/etc/headway/kubeconfig
            - --address=$(POD_IP)
            - --port=8080
            - {{ print "--token-header=" .Values.tokenHeader | quote }}
            {{- with .Values.prometheus }}
            - {{ print "--prometheus=" . | quote }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /, port: http }
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cluster, mountPath: /etc/headway, readOnly: true }
      volumes:
        - name: cluster
          projected:
            sources:
              - configMap: { name: {{ .Release.Name | quote }} }
              - configMap: { name: kube-root-ca.crt }
