import type { Workload } from '@headway-k8s/api';
import { heldAdmission, type Admission } from '@headway-k8s/jobs';

export type Assignment = Admission['podSetAssignments'][number];

/** What a pod set is assigned, while its Workload holds quota. */
export function assignmentOf(workload: Workload, podSet: string): Assignment | undefined {
  return heldAdmission(workload)?.podSetAssignments.find(({ name }) => name === podSet);
}
