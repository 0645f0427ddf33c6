import { isDeleting, Node, type AdmissionView, type Pod } from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';

export const COMPLETION_INDEX = 'batch.kubernetes.io/job-completion-index';

export const isLeader = ({ metadata }: Pod) => metadata.annotations?.[COMPLETION_INDEX] === '0';

/** The topology domain that a Job's leader has claimed, or why its followers must wait. */
export function leadersDomain(
  view: Pick<AdmissionView, 'get'>,
  podsOfJob: readonly Pod[],
  topologyKey: string,
): { value: string; problem?: undefined } | { value?: undefined; problem: string } {
  const leaders = podsOfJob.filter((pod) => isLeader(pod) && !isDeleting(pod));
  const active = leaders.filter(isPodActive);
  // A succeeded leader is never replaced, so later followers still go to its domain.
  const leader = active[0] ?? leaders.find(({ status }) => status?.phase === 'Succeeded');
  if (!leader) return { problem: 'its Job has no leader Pod (index 0) to follow yet' };
  if (active.length > 1) return { problem: `its Job has ${active.length} leader Pods` };

  const { nodeName } = leader.spec;
  const subject = `its leader, Pod ${leader.metadata.name},`;
  if (!nodeName) return { problem: `${subject} is not scheduled yet` };
  const node = view.get(Node, { name: nodeName });
  if (!node) return { problem: `${subject} is on Node ${nodeName}, which is gone` };
  const value = new Map(Object.entries(node.metadata.labels ?? {})).get(topologyKey);
  return value === undefined
    ? { problem: `${subject} is on Node ${nodeName}, which has no label ${topologyKey}` }
    : { value };
}
