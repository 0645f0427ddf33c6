// Compares a child with the part of its parent that describes it.
import { errorIf, isDeleting, type FieldError, type View } from '@headway-k8s/core';
import {
  fieldName,
  isSuspended,
  resultOf,
  templateAt,
  valueAt,
  type PodSetSource,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isElastic } from '../elastic.js';
import { childKindOf, type GenericJob, type Scope } from '../scope.js';
import { templateAsRun } from '../workloads.js';
import { notExcluded, sizeExcess, sizeOf } from './size.js';

function podSetErrors(
  child: GenericJob,
  source: PodSetSource,
  parent: GenericJob,
  settings: QueueSettings,
): FieldError[] {
  const field = fieldName(source.path);
  const subject = `${parent.job.kind} ${parent.job.metadata.name}`;
  const childKind = childKindOf(parent.jobKind, child.jobKind);
  const share = childKind?.shareOf?.(parent.job, child.job, source.name);
  const described = parent.jobKind.podSets(parent.job).find(({ name }) => name === share?.podSet);
  if (!share || !described) return [{ field, message: `${subject} has no such Pods` }];

  const sizeIn = ({ job }: GenericJob, podSet: PodSetSource) =>
    sizeOf(templateAsRun(job, podSet).spec);
  const larger = sizeExcess(
    sizeIn(child, source),
    sizeIn(parent, described),
    notExcluded(settings),
  );
  // A suspended child gets its parent's selector only as it is resumed.
  const isRunning = [child, parent].every(({ jobKind, job }) => !isSuspended(jobKind, job));
  const selector = isRunning ? templateAt(parent.job, described)?.spec?.nodeSelector : undefined;
  const moved = Object.entries(selector ?? {}).find(
    ([key, value]) => valueAt(child.job, [...source.path, 'spec', 'nodeSelector', key]) !== value,
  );
  return [
    ...errorIf(
      source.count > share.count && !isElastic(parent),
      field,
      `it runs ${source.count} Pods, and ${subject} has quota for ${share.count}`,
    ),
    ...errorIf(larger, field, `it ${larger ?? ''}, which is all that ${subject} has quota for`),
    ...errorIf(moved, field, `it must select ${moved?.join('=') ?? ''}, as ${subject} does`),
  ];
}

/** Whether a parent's kind says what its children may run. */
export function isDescribedBy(child: GenericJob, parent: GenericJob): boolean {
  return childKindOf(parent.jobKind, child.jobKind)?.shareOf !== undefined;
}

/** What a child asks for beyond its share of its parent. */
export function childExcess(
  child: GenericJob,
  parent: GenericJob,
  settings: QueueSettings,
): FieldError[] {
  if (!isDescribedBy(child, parent)) return [];
  return child.jobKind
    .podSets(child.job)
    .flatMap((source) => (source.count > 0 ? podSetErrors(child, source, parent, settings) : []));
}

/** The children that a suspended job's operator would resume, with what each asks for beyond its share. */
export function* oversizedChildren(parent: GenericJob, { jobKinds, settings }: Scope, view: View) {
  const { namespace, uid } = parent.job.metadata;
  for (const jobKind of jobKinds) {
    const childKind = childKindOf(parent.jobKind, jobKind);
    if (!childKind?.shareOf || view.notInstalled(jobKind.kind)) continue;
    for (const job of view.list(jobKind.kind, { namespace, controller: uid })) {
      if (isDeleting(job) || resultOf(jobKind, job) || !childKind.isMadeBy?.(parent.job, job))
        continue;
      const errors = childExcess({ jobKind, job }, parent, settings);
      if (errors.length > 0) yield { job, errors };
    }
  }
}
