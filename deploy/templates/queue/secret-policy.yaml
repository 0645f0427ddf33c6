{{- if and (get .Values.flags "check-secrets") (not .Values.observeOnly) -}}
{{- $name := include "headway.name" . -}}
# The operator may create Secrets only to learn from a dry run whether one exists. RBAC cannot say so.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "headway.metadata" (list . $name) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE] }
  # The account's namespace is not spelled out, so that this still holds if the manifests are moved.
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:{{ $name }}$')
  validations:
    {{- if .Values.webhooks.certificateSecret }}
    - expression: request.dryRun
      message: the queue operator may create a Secret only as a dry run
    {{- else }}
    # Its webhooks' certificate is in its own namespace.
    - expression: request.dryRun || request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':{{ $name }}'
      message: outside its own namespace, the queue operator may create a Secret only as a dry run
    {{- end }}
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "headway.metadata" (list . $name) }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
