// Binds a Pod to the first Node that its selector, affinity and tolerations allow. It also checks that
// the Pod's claims exist, and that the Node is large enough for the first container's CPU.
import { matchesSelector } from '@headway-k8s/core';

const tolerates = ({ tolerations = [] }, taint) =>
  tolerations.some(
    ({ key = taint.key, operator, value }) =>
      key === taint.key && (operator === 'Exists' || value === taint.value),
  );

const coresOf = (cpu = 0) => parseFloat(cpu) / (String(cpu).endsWith('m') ? 1000 : 1);

function fits(spec, { metadata: { name, labels }, spec: { taints = [], unschedulable } }) {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return (
    !unschedulable &&
    matchesSelector({ matchLabels: spec.nodeSelector }, labels) &&
    taints.every((taint) => tolerates(spec, taint)) &&
    (required?.nodeSelectorTerms ?? [{}]).some(
      ({ matchExpressions, matchFields }) =>
        matchesSelector({ matchExpressions }, labels) &&
        matchesSelector({ matchExpressions: matchFields }, { 'metadata.name': name }),
    )
  );
}

const missingClaimOf = (store, { metadata: { namespace }, spec: { volumes = [] } }) =>
  volumes
    .map((volume) => volume.persistentVolumeClaim?.claimName)
    .find((name) => name && !store.get('PersistentVolumeClaim', { namespace, name }));

export function runScheduler(model) {
  const { store, time } = model;
  const schedule = model.batching(5, 50, (pod) => {
    const { nodeName, schedulerName = 'default-scheduler', schedulingGates = [] } = pod.spec;
    if (nodeName || schedulerName !== 'default-scheduler' || schedulingGates.length > 0) return;
    const allowed = store.list('Node').filter((one) => fits(pod.spec, one));
    const cpu = coresOf(pod.spec.containers[0].resources?.requests?.cpu);
    const claim = missingClaimOf(store, pod);
    const node = !claim && allowed.find(({ status }) => cpu <= coresOf(status.allocatable.cpu));
    const lack = allowed.length > 0 ? 'Insufficient cpu' : 'no Node is available';
    const message = claim ? `persistentvolumeclaim "${claim}" not found` : lack;
    if (!node && pod.status.conditions) return;
    if (node) store.patch(pod, { spec: { nodeName: node.metadata.name } }, 'scheduler');
    const verdict = node
      ? { status: 'True' }
      : { status: 'False', reason: 'Unschedulable', message };
    const conditions = [{ type: 'PodScheduled', ...verdict, lastTransitionTime: time.stamp() }];
    store.patch(pod, { status: { conditions } }, 'scheduler', { ofStatus: true });
  });
  store.listeners.add(({ after }) => {
    if (after.kind === 'Pod' && !after.spec.nodeName) schedule(after);
    if (!['Node', 'PersistentVolumeClaim'].includes(after.kind)) return;
    for (const pod of store.list('Pod')) if (!pod.spec.nodeName) schedule(pod);
  });
}
