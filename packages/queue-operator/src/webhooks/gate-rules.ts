// The webhooks that gate Pods, and that mark the templates of the kinds which make such Pods.
import {
  LocalQueue,
  PodAnnotation,
  QueueAnnotation,
  QueueGate,
  QueueLabel,
  Workload,
} from '@headway-k8s/api';
import {
  controllerOf,
  defineMutation,
  defineValidation,
  errorIf,
  hasLabel,
  newErrors,
  Pod,
} from '@headway-k8s/core';
import type { AdmissionRule, AdmissionView, Draft, KubeObject } from '@headway-k8s/core';
import { groupNameOf, hasGate, isAdmitted, jobKindOf, labelField } from '@headway-k8s/jobs';
import { MEMBER_FINALIZER } from '../integrations/gated/members.js';
import { gatedUses } from '../integrations/gated/owner.js';
import { placeInParent } from '../integrations/gated/parents.js';
import { roleOfPod } from '../integrations/gated/role-hash.js';
import { podErrors, podUpdateErrors } from '../integrations/gated/validation.js';
import { WORKLOAD_ANNOTATION } from '../integrations/pod-sets/start-record.js';
import {
  asksForQueue,
  isExternal,
  jobUses,
  lineageOf,
  owningJob,
  queueNameOf,
  roleOf,
  rootOf,
} from '../integrations/scope.js';
import type { Scope } from '../integrations/scope.js';
import { applyDefaults } from './defaults.js';
import {
  annotationIn,
  hasController,
  IS_CREATE,
  isOfStartedJob,
  labelIn,
  managedNamespaces,
  NOT_DELETING,
  queueAnnotationsDiffer,
} from './matching.js';

/**
 * The UID of the admitted job that a Pod says it was started for, though no job controls it, as with a
 * Spark executor. The claim gains nothing, as every Pod with that UID is held to the job's grant.
 */
function coveringJobUid(
  { metadata: { namespace, annotations } }: Pod,
  scope: Scope,
  view: AdmissionView,
) {
  const name = annotations?.[WORKLOAD_ANNOTATION];
  const workload =
    name && !view.notInstalled(Workload) ? view.get(Workload, { namespace, name }) : undefined;
  const owner = workload && isAdmitted(workload) ? controllerOf(workload) : undefined;
  return jobKindOf(owner, scope.jobKinds) || isExternal(owner, scope) ? owner?.uid : undefined;
}

function isOfQueuedJob(pod: Pod, scope: Scope, view: AdmissionView): boolean {
  if (isExternal(controllerOf(pod), scope)) return true;
  const owner = owningJob(pod, scope, view);
  const root = owner && (rootOf(lineageOf(owner, scope, view)) ?? owner);
  return root !== undefined && roleOf(root, scope, view) !== 'unqueued';
}

/** Gives a Pod what Kueue would, so that either operator can tell its group. */
function joinParent(pod: Draft<Pod>, scope: Scope, view: AdmissionView): void {
  const place = placeInParent(pod, scope, view);
  if (!place || !asksForQueue(place.parent, scope)) return;
  const { metadata } = pod;
  const { labels = {} } = place.parent.metadata;
  metadata.labels = {
    ...metadata.labels,
    [QueueLabel.managed]: 'true',
    ...Object.fromEntries(
      Object.entries(labels).filter(
        ([key]) => key === QueueLabel.queueName || key === QueueLabel.priorityClass,
      ),
    ),
  };
  metadata.annotations = {
    ...metadata.annotations,
    [PodAnnotation.groupName]: place.groupName,
    [QueueAnnotation.prebuiltWorkload]: place.groupName,
    [PodAnnotation.totalCount]: String(Math.max(1, place.total)),
    [PodAnnotation.roleHash]: place.podSet,
    [PodAnnotation.serving]: 'true',
    ...(place.podSet === 'main' && { [PodAnnotation.fastAdmission]: 'true' }),
  };
}

function gate(pod: Draft<Pod>, scope: Scope, view: AdmissionView): void {
  const { metadata, spec } = pod;
  if (metadata.annotations?.[PodAnnotation.parent] !== undefined) joinParent(pod, scope, view);
  else {
    if (!scope.gatedKinds.includes(Pod) || isOfQueuedJob(pod, scope, view)) return;
    const uid = coveringJobUid(pod, scope, view);
    if (uid) {
      (metadata.labels ??= {})[QueueLabel.podJobUid] = uid;
      return;
    }
    applyDefaults(pod, scope, view);
    if (!asksForQueue(pod, scope)) return;
    (metadata.labels ??= {})[QueueLabel.managed] ??= 'true';
    // A copy of a started job's Pod must not be taken for one of that job's.
    Reflect.deleteProperty(metadata.labels, QueueLabel.podJobUid);
    // A lone Pod needs none: its quota follows the Pod itself, which stays until it has stopped.
    if (groupNameOf(pod) && !MEMBER_FINALIZER.isOn(pod))
      (metadata.finalizers ??= []).push(MEMBER_FINALIZER.name);
  }
  (metadata.annotations ??= {})[PodAnnotation.roleHash] = roleOfPod(pod);
  for (const name of [
    QueueGate.admission,
    ...(scope.settings.topology ? [QueueGate.topology] : []),
  ])
    if (!hasGate(pod, name)) (spec.schedulingGates ??= []).push({ name });
}

const ASKS = [
  labelIn('object'),
  labelIn('object', QueueLabel.managed),
  annotationIn('object', PodAnnotation.parent),
]
  .map((value) => `${value}.hasValue()`)
  .join(' || ');

/** A kubelet's record of a static Pod. Nothing schedules or runs it. */
const NOT_A_MIRROR = {
  name: 'not-a-mirror',
  expression: `!${annotationIn('object', 'kubernetes.io/config.mirror')}.hasValue()`,
};

export function podRules(scope: Scope): AdmissionRule[] {
  const { gatedKinds, jobKinds, settings } = scope;
  if (gatedKinds.length === 0) return [];
  const common = {
    kind: Pod,
    uses: [{ kind: LocalQueue, watch: true } as const, ...jobUses(scope), ...gatedUses(scope)],
    namespaceSelector: managedNamespaces(scope),
  };
  const onCreate = {
    ...common,
    operations: ['CREATE'] as const,
    reinvocationPolicy: 'IfNeeded' as const,
    mutate: (pod: Draft<Pod>, { view }: { readonly view: AdmissionView }) => gate(pod, scope, view),
  };
  const notOfJob = `!${hasController([...jobKinds.map(({ kind }) => kind), ...settings.externalFrameworks])}`;
  const takesPlainPods = gatedKinds.includes(Pod);
  const managesAll = settings.manageJobsWithoutQueueName && takesPlainPods;

  // This one fails open, so that an outage blocks no Pod that never asked for a queue.
  const forUnlabelled = defineMutation({
    ...onCreate,
    name: 'mpod-default-queue.kb.io',
    failurePolicy: 'Ignore',
    matchConditions: [
      NOT_A_MIRROR,
      { name: 'not-of-a-job', expression: notOfJob },
      { name: 'unlabelled', expression: `!(${ASKS})` },
    ],
  });
  const isEdited = `object.metadata.?labels != oldObject.metadata.?labels || ${queueAnnotationsDiffer}`;
  const isLifted = `${labelIn('object', QueueLabel.podSet)}.hasValue() && !${labelIn('oldObject', QueueLabel.podSet)}.hasValue()`;
  const keepsPlace = [QueueLabel.managed, QueueLabel.queueName, PodAnnotation.groupName]
    .map((key) => `${labelIn('object', key)} == ${labelIn('oldObject', key)}`)
    .concat(
      `${annotationIn('object', PodAnnotation.groupName)} == ${annotationIn('oldObject', PodAnnotation.groupName)}`,
    )
    .join(' && ');
  const validating = (key: string, name: string, more: { name: string; expression: string }[]) =>
    defineValidation({
      ...common,
      name,
      operations: ['CREATE', 'UPDATE'],
      refusesAs: 'Forbidden',
      objectSelector: hasLabel(key),
      matchConditions: [NOT_DELETING, ...more],
      validate(pod, { old, view }) {
        const isManaged = ({ metadata }: KubeObject) =>
          metadata.labels?.[QueueLabel.managed] !== undefined;
        if (old)
          return [
            ...(isManaged(pod) ? newErrors(podErrors, pod, old) : []),
            ...podUpdateErrors(pod, old),
          ];
        if (isManaged(pod)) return podErrors(pod);
        const isIgnored = queueNameOf(pod) !== undefined && !hasGate(pod, QueueGate.admission);
        const isCovered =
          isOfQueuedJob(pod, scope, view) || coveringJobUid(pod, scope, view) !== undefined;
        return errorIf(
          isIgnored && !isCovered,
          labelField(QueueLabel.queueName),
          'a Pod is not queued alone, as integrations.frameworks does not list pod',
        );
      },
    });
  const unmanaged = ['object', 'oldObject'].map(
    (it) => `!${labelIn(it, QueueLabel.managed)}.hasValue()`,
  );
  return [
    defineMutation({
      ...onCreate,
      name: 'mpod.kb.io',
      matchConditions: [
        NOT_A_MIRROR,
        { name: 'asks-for-a-queue', expression: managesAll ? `${ASKS} || ${notOfJob}` : ASKS },
        { name: 'not-admitted', expression: `!(${isOfStartedJob(scope)})` },
      ],
    }),
    ...(takesPlainPods && !managesAll ? [forUnlabelled] : []),
    // The patch that lifts a gate needs no call.
    validating(QueueLabel.managed, 'vpod.kb.io', [
      {
        name: 'worth-validating',
        expression: `${IS_CREATE} || ((${isEdited}) && !(${isLifted} && ${keepsPlace}))`,
      },
    ]),
    validating(QueueLabel.queueName, 'vpod-unmanaged.kb.io', [
      {
        name: 'newly-labelled',
        expression: `${unmanaged[0] ?? ''} && (${IS_CREATE} || (${unmanaged[1] ?? ''} && !${labelIn('oldObject')}.hasValue()))`,
      },
      { name: 'not-admitted', expression: `!(${isOfStartedJob(scope)})` },
    ]),
  ];
}
