import { RayCronJob, RayJob } from '@headway-k8s/api';
import {
  controllerReference,
  create,
  defineController,
  errorIf,
  isControlledBy,
  isDeleting,
  progressing,
  settled,
  timestamp,
  type Controller,
  type Decision,
  type View,
} from '@headway-k8s/core';
import { waitingForFix } from '@headway-k8s/jobs';
import { nameErrors } from '../cluster-spec/names.js';
import { readJobSpec } from '../rayjob/spec/request.js';
import { jobSpecErrors } from '../rayjob/spec/validate.js';
import type { JobSettings } from '../settings/job.js';
import { MAX_COUNTED, readSchedule, ticksSince } from './schedule.js';

type RayCronJobSpec = NonNullable<RayCronJob['spec']>;

const MAX_NAME_LENGTH = 36;

/** The RayJob is made before its tick is stored, and its name keeps a crash from making two. */
function runTick(
  cron: RayCronJob,
  spec: RayCronJobSpec,
  tick: number,
  skipped: number,
  view: View,
): Decision<RayCronJob> {
  const { name: owner, namespace } = cron.metadata;
  const name = `${owner}-${Math.floor(tick / 60_000)}`;
  const time = timestamp(tick);
  const job = view.get(RayJob, { name, namespace });
  if (job && isControlledBy(job, cron))
    return { outcome: progressing, status: { lastScheduleTime: time } };

  const count = `${skipped}${skipped === MAX_COUNTED ? '+' : ''}`;
  const metadata = {
    name,
    namespace,
    labels: { 'ray.io/cronjob-name': owner },
    annotations: {
      'ray.io/cronjob-scheduled-timestamp': time,
      ...(skipped > 0 && { 'ray.headway.dev/skipped-ticks': count }),
    },
    ownerReferences: [controllerReference(cron)],
  };
  const message = `Skipped ${count} earlier scheduled times. Only the last, ${time}, gets a RayJob: ${name}.`;
  const announce =
    skipped > 0 ? ([{ type: 'Warning', reason: 'SkippedTicks', message }] as const) : [];
  const options = { announce, refusedAs: 'FailedToCreateRayJob' as const };
  return {
    outcome: progressing,
    writes: [create(RayJob, { metadata, spec: spec.jobTemplate }, options)],
  };
}

function decide(cron: RayCronJob, view: View, settings: JobSettings): Decision<RayCronJob> {
  const { metadata, spec, status } = cron;
  if (isDeleting(cron)) return { outcome: settled };
  if (!spec)
    return {
      outcome: waitingForFix('InvalidRayCronJobSpec', [{ field: 'spec', message: 'is required' }]),
    };
  const schedule = readSchedule(spec.schedule, spec.timeZone, view.now());
  const errors = [
    ...nameErrors(metadata, MAX_NAME_LENGTH),
    ...('field' in schedule ? [schedule] : []),
    ...errorIf(
      spec.jobTemplate.spec,
      'spec.jobTemplate.spec',
      "is not supported; jobTemplate is the RayJob's spec itself",
    ),
    ...jobSpecErrors(readJobSpec(spec.jobTemplate), 'spec.jobTemplate', {}, settings),
  ];
  if (errors.length > 0 || 'field' in schedule)
    return { outcome: waitingForFix('InvalidRayCronJobSpec', errors) };
  if (spec.suspend) return { outcome: settled };

  const last = Date.parse(status?.lastScheduleTime ?? metadata.creationTimestamp);
  const { due, skipped, next } = ticksSince(schedule, last, view.now());
  view.reached(next);
  return due === undefined ? { outcome: progressing } : runTick(cron, spec, due, skipped, view);
}

export function cronJobController(settings: JobSettings): Controller {
  return defineController({
    kind: RayCronJob,
    uses: [{ kind: RayJob, watch: true, verbs: ['create'] }],
    decide: (cron, view) => decide(cron, view, settings),
  });
}
