// Force-deletes terminating Pods on lost Nodes, which would otherwise wait for their kubelet for
// ever.
import { remove, type Write } from '../../decision/plan.js';
import type { View } from '../../decision/view.js';
import { Node, Pod } from '../../objects/built-in-kinds.js';
import { findCondition } from '../../objects/conditions.js';

export function forceDeleteLostPods(pods: readonly Pod[], afterMs: number, view: View): Write[] {
  return pods.flatMap((pod) => {
    const { name, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const { nodeName } = pod.spec;
    if (!deletionTimestamp || !deletionGracePeriodSeconds || !nodeName) return [];
    const node = view.get(Node, { name: nodeName });
    const ready = findCondition(node?.status?.conditions, 'Ready');
    // Require `Unknown`. A Node that reports `False` still has a kubelet, and may still run the
    // Pod.
    if (node && ready?.status !== 'Unknown') return [];
    const lostAt = node ? Date.parse(ready?.lastTransitionTime ?? '') + afterMs : 0;
    if (Number.isNaN(lostAt) || !view.reached(Math.max(lostAt, Date.parse(deletionTimestamp))))
      return [];
    const state = node ? 'has stopped reporting' : 'no longer exists';
    const message = `Force-deleted Pod ${name}, as its Node ${nodeName} ${state}.`;
    const announce = [{ type: 'Warning', reason: 'ForceDeletedPod', message }] as const;
    return [remove(Pod, pod, { force: true, announce })];
  });
}
