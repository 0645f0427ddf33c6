// Kubernetes' own Job controller, as far as `why` needs to know it. Nothing ever runs this.
import { defineController, deleteAfterTtl, elapsed, isDeleting, Job, Pod } from '@headway-k8s/core';
import { podTrouble, progressing, settled, trueCondition } from '@headway-k8s/core';
import { warningEvents } from '@headway-k8s/core';
import { batchJobKind, jobSelector, managedElsewhere, missingPods } from '@headway-k8s/jobs';
import { sidecarWait } from '@headway-k8s/jobs';

export const jobController = defineController<Job>({
  kind: Job,
  uses: [{ kind: Pod }, warningEvents],
  decide(job, view) {
    const { metadata, spec, status: { conditions = [], startTime } = {} } = job;
    const end = trueCondition(conditions, 'Complete') ?? trueCondition(conditions, 'Failed');
    if (end) {
      const ttl = { finishedAt: end.lastTransitionTime, seconds: spec.ttlSecondsAfterFinished };
      return { outcome: settled, writes: deleteAfterTtl(view, Job, job, ttl) };
    }
    const elsewhere = managedElsewhere(batchJobKind, job, { quiet: false });
    if (elsewhere) return { outcome: elsewhere };

    const pods = view.list(Pod, { namespace: metadata.namespace, labels: jobSelector(job) });
    if (spec.suspend === true || isDeleting(job)) {
      return { outcome: podTrouble(view, pods.filter(isDeleting)) ?? settled };
    }
    const overdue = { type: 'Failed', status: 'True', reason: 'DeadlineExceeded' };
    const isOverdue = elapsed(view, startTime, spec.activeDeadlineSeconds);
    return {
      outcome:
        podTrouble(view, pods) ??
        sidecarWait(view, job, pods) ??
        missingPods(view, job, pods) ??
        progressing,
      status: isOverdue ? { conditions: [...conditions, overdue] } : {},
    };
  },
});
