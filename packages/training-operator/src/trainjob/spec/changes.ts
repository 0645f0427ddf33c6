// What may change in a TrainJob, and which changes its JobSet can take in place.
import type { RuntimePatch, TrainJob } from '@headway-k8s/api';
import { errorIf, type FieldError } from '@headway-k8s/core';
import { isSuspended, jobPatchesOf, patchesOf, trainJobKind } from '@headway-k8s/jobs';
import type { RenderedTrainJob } from '@headway-k8s/jobs';
import { canonical } from './canonical.js';

/** What a patch says, whenever it was written. */
export const contentOf = ({ time, ...patch }: RuntimePatch) => canonical(patch);

export const patchContentOf = (job: TrainJob) => patchesOf(job).map(contentOf).join();

/** The parts of the patches that no JobSet lets change. */
export function fixedPatchesOf(job: TrainJob): string {
  return patchesOf(job)
    .flatMap(jobPatchesOf)
    .flatMap(({ name, template }) => {
      const { nodeSelector, tolerations, schedulingGates, ...pod } =
        template?.spec?.template?.spec ?? {};
      const fixed = canonical({ metadata: template?.metadata, pod });
      return fixed ? [name + fixed] : [];
    })
    .join();
}

export const REPLACING_LOSES_CLAIMS: FieldError = {
  field: 'spec.runtimePatches',
  message:
    "only the JobSet's and the Pods' labels and annotations, nodeSelector, tolerations and schedulingGates can be changed, as any other change replaces the JobSet and so its volume claims",
};

export function changeErrors(job: RenderedTrainJob, old: TrainJob): FieldError[] {
  const fixed = (['runtimeRef', 'trainer', 'initializer', 'managedBy'] as const).flatMap((key) =>
    errorIf(
      canonical(job.spec?.[key]) !== canonical(old.spec?.[key]),
      `spec.${key}`,
      'cannot be changed',
    ),
  );
  if (patchContentOf(job) === patchContentOf(old)) return fixed;
  const isStopped = [job, old].some((one) => isSuspended(trainJobKind, one));
  const { jobsStatus = [] } = old.status ?? {};
  const active = jobsStatus.find((one) => one.active > 0);
  const losesClaims =
    jobsStatus.length > 0 &&
    job.jobSet?.spec.volumeClaimPolicies?.length &&
    fixedPatchesOf(job) !== fixedPatchesOf(old);
  return [
    ...fixed,
    ...errorIf(!isStopped, 'spec.runtimePatches', 'can be changed only while the job is suspended'),
    ...errorIf(
      isStopped && active,
      'spec.runtimePatches',
      `cannot be changed until the Pods of ${active?.name ?? ''} have stopped`,
    ),
    ...(losesClaims ? [REPLACING_LOSES_CLAIMS] : []),
  ];
}
