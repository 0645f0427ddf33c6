# Health checks and ignored differences for Argo CD:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
data:
  resource.customizations.health.jobset.x-k8s.io_JobSet: &job |
    local status, spec = obj.status or {}, obj.spec or {}
    local held = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then held[condition.type] = condition.message or "" end
    end
    local ray = status.jobDeploymentStatus
    if ray == "Failed" or ray == "ValidationFailed" then held.Failed = status.message or "" end
    if ray == "Complete" then held.Succeeded = status.message or "" end

    if held.Failed then return { status = "Degraded", message = held.Failed } end
    local success = held.Succeeded or held.Completed
    if success then return { status = "Healthy", message = success } end

    local wait
    for _, operator in ipairs({ "jobset", "training", "ray", "queue" }) do
      wait = wait or (obj.metadata.annotations or {})["waiting.headway.dev/" .. operator]
    end
    if spec.suspend or (spec.runPolicy or {}).suspend then
      return { status = "Suspended", message = wait }
    end
    if obj.kind == "RayCluster" and status.state == "ready" and not wait then
      return { status = "Healthy" }
    end
    return { status = "Progressing", message = wait }
  resource.customizations.health.ray.io_RayCluster: *job
  resource.customizations.health.ray.io_RayJob: *job
  resource.customizations.health.kubeflow.org_PyTorchJob: *job
  resource.customizations.health.kubeflow.org_TFJob: *job
  resource.customizations.health.kubeflow.org_MPIJob: *job
  resource.customizations.health.kubeflow.org_XGBoostJob: *job
  resource.customizations.health.kubeflow.org_JAXJob: *job
  resource.customizations.health.kubeflow.org_PaddleJob: *job
  resource.customizations.health.kubeflow.org_MXJob: *job

  resource.customizations.health.kueue.x-k8s.io_ClusterQueue: &queue |
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.type == "Active" then
        local health = condition.status == "True" and "Healthy" or "Degraded"
        if condition.reason == "Stopped" then health = "Suspended" end
        return { status = health, message = condition.message }
      end
    end
    return { status = "Progressing", message = "The queue operator has not reported on it yet." }
  resource.customizations.health.kueue.x-k8s.io_LocalQueue: *queue

  # The queue starts a job, and adds to each of its Pod templates.
  resource.customizations.ignoreDifferences.batch_Job: &queued |
    jqPathExpressions:
      - select(.metadata.labels["kueue.x-k8s.io/queue-name"]) | .spec | (.suspend, .runPolicy.suspend)
      - select(.metadata.labels["kueue.x-k8s.io/queue-name"]) | .spec | .. | objects | select(.spec.containers?) | (.metadata, .spec.nodeSelector, .spec.tolerations)
      - select(.metadata.annotations["kueue.x-k8s.io/job-min-parallelism"]) | .spec | (.parallelism, .completions)
      # The JobSet operator's defaults, inside a list.
      - .spec.replicatedJobs[]? | ((.replicas | select(. == 1)), (.groupName | select(. == "default")))
      - .spec.replicatedJobs[]?.template.spec | ((.completionMode | select(. == "Indexed")), (.template.spec.restartPolicy | select(. == "OnFailure")))
      - .spec.failurePolicy.rules[]?.name
      - .spec.volumeClaimPolicies[]?.retentionPolicy | select(. == {"whenDeleted":"Delete"})
      # Autoscalers set these.
      - .spec | select(.enableInTreeAutoscaling) | .workerGroupSpecs[]? | (.replicas, .scaleStrategy)
      - .spec | select(.elasticPolicy.metrics) | .pytorchReplicaSpecs.Worker.replicas
  resource.customizations.ignoreDifferences.jobset.x-k8s.io_JobSet: *queued
  resource.customizations.ignoreDifferences.ray.io_RayCluster: *queued
  resource.customizations.ignoreDifferences.ray.io_RayJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_PyTorchJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_TFJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_MPIJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_XGBoostJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_JAXJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_PaddleJob: *queued
  resource.customizations.ignoreDifferences.kubeflow.org_MXJob: *queued

  # An operator fills in its own webhook configurations, and the conversion of the queue's CRDs.
  resource.customizations.ignoreDifferences.admissionregistration.k8s.io_MutatingWebhookConfiguration:
    &webhooks |
    jqPathExpressions:
      - select(.metadata.labels["app.kubernetes.io/part-of"] == "headway") | .webhooks
  resource.customizations.ignoreDifferences.admissionregistration.k8s.io_ValidatingWebhookConfiguration: *webhooks
  resource.customizations.ignoreDifferences.apiextensions.k8s.io_CustomResourceDefinition: |
    jqPathExpressions:
      - select(.spec.group == "kueue.x-k8s.io") | .spec.conversion.webhook.clientConfig.caBundle
