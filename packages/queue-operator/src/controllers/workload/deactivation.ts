// Deactivation and the answers of admission checks, which count in every state of a Workload.
import { Workload } from '@headway-k8s/api';
import { patch, trueCondition, type KubeObject, type Write } from '@headway-k8s/core';
import {
  asksToToggle,
  checksIn,
  deactivationTargetOf,
  evictionOf,
  heldAdmission,
  isDeactivated,
} from '@headway-k8s/jobs';
import { groupOf } from '../../integrations/pod-group.js';
import { describeAnswers } from '../../model/workload/admission-checks.js';
import {
  deactivate,
  forgetFailedChecks,
  markForDeactivation,
  retry,
} from '../../model/workload/transitions.js';

function isEvictedForIt(workload: Workload): boolean {
  const wasActiveSince =
    !heldAdmission(workload) && trueCondition(workload.status?.conditions, 'Requeued');
  return !!evictionOf(workload)?.reason.startsWith('Deactivated') && !wasActiveSince;
}

/** Carries out a request to suspend or resume, which the job or any Pod of its group may carry. */
export function honourActivationRequest(workload: Workload, job: KubeObject): Write[] {
  const askers = [job, ...(groupOf(job)?.members ?? [])];
  if (!askers.some((asker) => asksToToggle(asker, workload))) return [];
  const active = isDeactivated(workload);
  const reason = active ? 'ResumeRequested' : 'SuspendRequested';
  const message = `${job.kind} ${job.metadata.name} asked to be ${active ? 'resumed' : 'suspended'}.`;
  const announce = [{ type: 'Normal', reason, message }] as const;
  return [
    patch(Workload, workload, (draft) => ((draft.spec ??= {}).active = active), { announce }),
  ];
}

export function enforceDeactivationAndChecks(workload: Workload, now: number): Write[] {
  const target = deactivationTargetOf(workload);
  if (isDeactivated(workload)) {
    if (target || !isEvictedForIt(workload)) return deactivate(workload, now);
    return forgetFailedChecks(workload, now);
  }
  if (target) {
    const announce = [{ type: 'Warning', reason: target.reason, message: target.message }] as const;
    return [
      patch(Workload, workload, (draft) => ((draft.spec ??= {}).active = false), { announce }),
    ];
  }
  const message = describeAnswers(checksIn(workload, 'Rejected'));
  if (message) return markForDeactivation(workload, { reason: 'AdmissionCheck', message }, now);
  return checksIn(workload, 'Retry').length > 0 ? retry(workload, now) : [];
}
