// What a gated Pod, or the parent of such Pods, may not ask for.
import { PodAnnotation, QueueAnnotation, QueueLabel } from '@headway-k8s/api';
import { errorIf, isDnsLabel, isDnsSubdomain, type FieldError, type Pod } from '@headway-k8s/core';
import { awaitsQuota, groupNameOf, annotationField, labelField } from '@headway-k8s/jobs';
import { readPodShape } from '../../model/requests/pod-shape.js';
import { prebuiltNameOf } from '../prebuilt.js';
import { metadataErrors } from '../validation.js';
import { totalCountOf } from './members.js';

const {
  groupName: GROUP_NAME,
  totalCount: TOTAL_COUNT,
  roleHash: ROLE_HASH,
  retriable: RETRIABLE,
} = PodAnnotation;

const groupField = ({ metadata }: Pod) =>
  (metadata.annotations?.[GROUP_NAME] ? annotationField : labelField)(GROUP_NAME);

export function podErrors(pod: Pod): FieldError[] {
  const { labels = {}, annotations = {} } = pod.metadata;
  const group = groupNameOf(pod);
  const prebuilt = prebuiltNameOf(pod);
  const ofShape: FieldError[] = [];
  readPodShape(pod, '', ofShape);
  return [
    ...metadataErrors(pod),
    ...ofShape.map(({ field, message }) => ({ field: field.replace(/^\./, ''), message })),
    ...errorIf(
      (labels[QueueLabel.managed] ?? 'true') !== 'true',
      labelField(QueueLabel.managed),
      'can only be true',
    ),
    ...errorIf(
      group && !isDnsSubdomain(group),
      groupField(pod),
      'must be a name that a Workload can have',
    ),
    ...errorIf(
      !group && TOTAL_COUNT in annotations,
      labelField(GROUP_NAME),
      `is required with ${TOTAL_COUNT}`,
    ),
    ...errorIf(
      group && !totalCountOf(pod),
      annotationField(TOTAL_COUNT),
      'must be a whole number above 0 for a Pod of a group',
    ),
    ...errorIf(
      group && !isDnsLabel(annotations[ROLE_HASH] ?? 'main'),
      annotationField(ROLE_HASH),
      'must be a DNS label',
    ),
    ...errorIf(
      group && prebuilt && prebuilt !== group,
      annotationField(QueueAnnotation.prebuiltWorkload),
      "must be the group's name",
    ),
  ];
}

/** Refuses an edit that would take a Pod off the quota that it runs on, or out of its group. */
export function podUpdateErrors(pod: Pod, old: Pod): FieldError[] {
  if (old.metadata.labels?.[QueueLabel.managed] !== 'true') {
    const isNewlyQueued = [QueueLabel.queueName, QueueLabel.managed].find(
      (key) =>
        pod.metadata.labels?.[key] !== old.metadata.labels?.[key] &&
        key in (pod.metadata.labels ?? {}),
    );
    const message =
      'a Pod can be queued only as it is created, or while it has the gate of the queue';
    return errorIf(isNewlyQueued && !awaitsQuota(old), labelField(isNewlyQueued ?? ''), message);
  }
  const isChanged = (map: 'labels' | 'annotations', key: string) =>
    pod.metadata[map]?.[key] !== old.metadata[map]?.[key];
  const isStarted = !awaitsQuota(old);
  const hadGroup = groupNameOf(old) !== undefined;
  const fixed = 'cannot be changed';
  const whileGated = 'can be changed only while the Pod is gated';
  return [
    ...errorIf(isChanged('labels', QueueLabel.managed), labelField(QueueLabel.managed), fixed),
    ...errorIf(
      (hadGroup || isStarted) && groupNameOf(pod) !== groupNameOf(old),
      groupField(pod),
      fixed,
    ),
    ...[TOTAL_COUNT, ROLE_HASH, PodAnnotation.serving, PodAnnotation.parent].flatMap((key) =>
      errorIf(isStarted && isChanged('annotations', key), annotationField(key), whileGated),
    ),
    ...[QueueLabel.queueName, QueueLabel.maxExecTime].flatMap((key) =>
      errorIf(isStarted && isChanged('labels', key), labelField(key), whileGated),
    ),
    ...errorIf(
      isStarted && prebuiltNameOf(pod) !== prebuiltNameOf(old),
      annotationField(QueueAnnotation.prebuiltWorkload),
      whileGated,
    ),
    ...errorIf(
      old.metadata.annotations?.[RETRIABLE] === 'false' && isChanged('annotations', RETRIABLE),
      annotationField(RETRIABLE),
      fixed,
    ),
  ];
}
