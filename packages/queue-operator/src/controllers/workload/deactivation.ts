// Deactivation and the answers of admission checks, which count in every state of a Workload.
import { Workload } from '@headway-k8s/api';
import { patch, trueCondition, type Write } from '@headway-k8s/core';
import {
  checksIn,
  deactivationTargetOf,
  evictionOf,
  heldAdmission,
  isDeactivated,
} from '@headway-k8s/jobs';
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
