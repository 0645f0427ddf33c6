export const at = (hour) => `2030-01-01T${String(hour).padStart(2, '0')}:00:00Z`;

const API_VERSIONS = {
  Job: 'batch/v1',
  JobSet: 'jobset.x-k8s.io/v1alpha2',
  RayJob: 'ray.io/v1',
  RayCluster: 'ray.io/v1',
  TFJob: 'kubeflow.org/v1',
};

/** Its UID is its name. `waits` has `[reason, hour]` by operator, and `record` is the stall policy's. */
export function object(kind, name, { owner, waits = {}, record, queue, metadata, ...rest } = {}) {
  const annotations = Object.entries(waits).map(([operator, [reason, hour = 1]]) => [
    `waiting.headway.dev/${operator}`,
    JSON.stringify({ reason, message: 'words', since: at(hour), uid: name }),
  ]);
  if (record)
    annotations.push([
      'stall.headway.dev/record',
      JSON.stringify({ version: 1, uid: name, ...record }),
    ]);
  return {
    apiVersion: API_VERSIONS[kind],
    kind,
    metadata: {
      name,
      uid: name,
      namespace: 'team',
      creationTimestamp: at(0),
      labels: queue && { 'kueue.x-k8s.io/queue-name': queue },
      annotations: Object.fromEntries(annotations),
      ownerReferences: owner && [{ uid: owner, controller: true }],
      ...metadata,
    },
    spec: {},
    ...rest,
  };
}

/** Each is `Type`, `Type=Status` or `Type=Status/Reason`. */
export const conditions = (...all) =>
  all.map((text) => {
    const [type, status = 'True', reason = type] = text.split(/=|(?<=True|False)\//);
    return { type, status, reason, message: `${type}.`, lastTransitionTime: at(2) };
  });

export const podSpec = (gpus) => ({
  containers: [{ name: 'main', resources: { limits: { 'nvidia.com/gpu': gpus } } }],
});
