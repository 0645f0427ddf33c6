import { RayCluster, RayJob } from '@headway-k8s/api';
import {
  defineController,
  defineValidation,
  newErrors,
  oncePerView,
  Pod,
  type AdmissionRule,
  type Controller,
  type View,
} from '@headway-k8s/core';
import { JOB_CONTROLS_USE, managedElsewhere, otherManagerOf, rayJobKind } from '@headway-k8s/jobs';
import { JOB_GAUGES } from '../../common/metrics.js';
import { proxyGrants } from '../../dashboard/route.js';
import { authUses } from '../../raycluster/auxiliary/auth.js';
import { SERVICE_USE } from '../../raycluster/auxiliary/services.js';
import { JOB_USE } from '../../raycluster/lifecycle/redis-cleanup.js';
import { RAY_POD_USES } from '../../raycluster/pods/pod-state.js';
import { gangUses } from '../../scheduling/job-gang.js';
import type { JobSettings } from '../../settings/job.js';
import { attemptOf } from '../attempt/attempt.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { readJobSpec } from '../spec/request.js';
import { jobErrors } from '../spec/validate.js';
import { nextDecision } from './machine.js';
import { rayJobControls } from './stalls.js';

export function jobController(settings: JobSettings): Controller {
  const attemptIn = oncePerView((job: RayJob, view: View) => attemptOf(job, view, settings));
  return defineController({
    kind: RayJob,
    uses: [
      { kind: RayJob, verbs: ['delete'] },
      { kind: RayCluster, watch: true, verbs: ['create', 'patch', 'delete'] },
      { ...JOB_USE, verbs: ['create', 'patch', 'delete'] },
      { ...SERVICE_USE, grants: proxyGrants(settings.route, 'create') },
      ...authUses(settings.cluster),
      { kind: Pod, verbs: ['patch'] },
      ...RAY_POD_USES,
      JOB_CONTROLS_USE,
      ...gangUses(settings.cluster),
    ],
    counters: ['rayClusterStatus'],
    gauges: settings.cluster.metrics ? JOB_GAUGES : [],
    decide(job, view) {
      const elsewhere = managedElsewhere(rayJobKind, job, { finalizer: JOB_FINALIZER });
      return elsewhere ? { outcome: elsewhere } : nextDecision(attemptIn(job, view));
    },
    job: (job, view) =>
      otherManagerOf(rayJobKind, job) ? undefined : rayJobControls(attemptIn(job, view)),
  });
}

export function jobValidation(settings: JobSettings): AdmissionRule {
  const errorsOf = (job: RayJob) => jobErrors(job, readJobSpec(job.spec), settings);
  return defineValidation({
    name: 'vrayjob.kb.io',
    kind: RayJob,
    operations: ['CREATE', 'UPDATE'],
    validate: (job, { old }) => newErrors(errorsOf, job, old),
  });
}
