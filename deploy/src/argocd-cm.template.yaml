data:
  resource.customizations.health.FIRST_KIND: &job |
    local kinds = {
      KIND_DESCRIPTIONS
    }
    local function at(path)
      local value = path and obj
      for _, key in ipairs(path or {}) do value = value and value[key] end
      return value
    end
    -- Gives a table with the message if the test holds.
    local function passed(test)
      for _, condition in ipairs(test.condition and at({ "status", "conditions" }) or {}) do
        local holds = condition.type == test.condition and condition.status == (test.status or "True")
        if holds and condition.reason == (test.reason or condition.reason) then return condition end
      end
      for _, value in ipairs(test.values or {}) do
        if at(test.path) == value then return {} end
      end
    end

    local kind = kinds[obj.kind]
    for _, ending in ipairs(kind.endings) do
      local found = {}
      for _, test in ipairs(ending.when) do found = found and passed(test) end
      if found then
        local message = found.message or at((ending.details or {}).message) or ""
        return { status = ending.succeeded and "Healthy" or "Degraded", message = message }
      end
    end

    local wait
    for _, operator in ipairs(OPERATOR_NAMES) do
      wait = wait or (obj.metadata.annotations or {})["waiting.headway.dev/" .. operator]
    end
    if at(kind.suspendPath) then return { status = "Suspended", message = wait } end
    if kind.readyWhen and passed(kind.readyWhen) and not wait then return { status = "Healthy" } end
    return { status = "Progressing", message = wait }
  resource.customizations.health.OTHER_KINDS: *job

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
  resource.customizations.ignoreDifferences.FIRST_KIND: &queued |
    jqPathExpressions:
      - select(.metadata.labels["kueue.x-k8s.io/queue-name"]) | (SUSPEND_FIELDS)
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
  resource.customizations.ignoreDifferences.OTHER_KINDS: *queued

  # An operator fills in its own webhook configurations, and the conversion of the queue's CRDs.
  resource.customizations.ignoreDifferences.admissionregistration.k8s.io_MutatingWebhookConfiguration:
    &webhooks |
    jqPathExpressions:
      - select(.metadata.labels["app.kubernetes.io/part-of"] == "headway") | .webhooks
  resource.customizations.ignoreDifferences.admissionregistration.k8s.io_ValidatingWebhookConfiguration: *webhooks
  resource.customizations.ignoreDifferences.apiextensions.k8s.io_CustomResourceDefinition: |
    jqPathExpressions:
      - select(.spec.group == "kueue.x-k8s.io") | .spec.conversion.webhook.clientConfig.caBundle
