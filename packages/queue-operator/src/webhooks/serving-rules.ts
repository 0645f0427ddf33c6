// The webhooks for Deployments, StatefulSets and LeaderWorkerSets. They mark the Pod templates, so that
// every Pod made from one is gated.
import { LocalQueue, PodAnnotation, QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  defineMutation,
  defineValidation,
  errorIf,
  hasLabel,
  newErrors,
} from '@headway-k8s/core';
import type {
  AdmissionRequest,
  AdmissionRule,
  Draft,
  FieldError,
  Kind,
  KubeObject,
} from '@headway-k8s/core';
import {
  Deployment,
  fieldName,
  frameworkName,
  jobKindOf,
  labelField,
  LeaderWorkerSet,
  setAt,
  StatefulSet,
  valueAt,
  type Path,
} from '@headway-k8s/jobs';
import {
  asksForQueue,
  isExternal,
  jobUses,
  queueNameOf,
  type Scope,
} from '../integrations/scope.js';
import { annotatedLabelErrors, metadataErrors } from '../integrations/validation.js';
import { readPodShape } from '../model/requests/pod-shape.js';
import { shapeKey } from '../model/requests/shape.js';
import { applyDefaults } from './defaults.js';
import {
  annotationIn,
  IS_CREATE,
  isNew,
  labelIn,
  managedNamespaces,
  NOT_DELETING,
  queueAnnotationsDiffer,
  SPEC_CHANGED,
} from './matching.js';

const { queueName, priorityClass, maxExecTime, managed } = QueueLabel;
const GROUP_TEMPLATE = ['spec', 'leaderWorkerTemplate'];
const PARENT = ['metadata', 'annotations', PodAnnotation.parent];

function templatePaths(kind: Kind, object: KubeObject): Path[] {
  if (kind !== LeaderWorkerSet) return [['spec', 'template']];
  return ['leaderTemplate', 'workerTemplate']
    .map((name) => [...GROUP_TEMPLATE, name])
    .filter((path) => valueAt(object, path));
}

/** Whether a queued job or another framework answers for an object's Pods. */
function isCovered(kind: Kind, object: KubeObject, scope: Scope): boolean {
  const owner = controllerOf(object);
  const isOfAnother = (path: Path) =>
    (valueAt(object, [...path, ...PARENT]) ?? frameworkName(kind)) !== frameworkName(kind);
  return (
    !!jobKindOf(owner, scope.jobKinds) ||
    isExternal(owner, scope) ||
    templatePaths(kind, object).some(isOfAnother)
  );
}

/** The same marks as Kueue's, as any other change to a template would restart its Pods after a switch. */
function markTemplates(kind: Kind, object: Draft<KubeObject>): void {
  const copied: string[] =
    kind === StatefulSet
      ? []
      : [queueName, priorityClass, ...(kind === Deployment ? [maxExecTime] : [])];
  for (const path of templatePaths(kind, object)) {
    const set = (map: string, key: string, value: string) =>
      setAt(object, [...path, 'metadata', map, key], value);
    set('annotations', PodAnnotation.parent, frameworkName(kind));
    if (kind === Deployment) set('labels', managed, 'true');
    if (kind === LeaderWorkerSet) set('annotations', PodAnnotation.serving, 'true');
    for (const [key, value] of Object.entries(object.metadata.labels ?? {}))
      if (copied.includes(key)) set('labels', key, value);
  }
}

function errorsOf(kind: Kind, object: KubeObject): FieldError[] {
  const errors = metadataErrors(object);
  for (const path of templatePaths(kind, object))
    readPodShape(valueAt(object, path), fieldName(path), errors);
  return errors;
}

/** What the Workload of a StatefulSet's or a LeaderWorkerSet's group is made from. */
function groupShapeOf(kind: Kind, object: KubeObject): string {
  const size = valueAt(
    object,
    kind === StatefulSet ? ['spec', 'replicas'] : [...GROUP_TEMPLATE, 'size'],
  );
  return shapeKey(
    templatePaths(kind, object).map((path) => ({
      name: path.join(),
      count: Number(size ?? 1),
      minCount: undefined,
      pod: readPodShape(valueAt(object, path), '', []),
    })),
  );
}

function updateErrors(kind: Kind, object: KubeObject, old: KubeObject): FieldError[] {
  const isServing = Number(valueAt(old, ['status', 'readyReplicas'])) > 0;
  const isChanged = (key: string) => object.metadata.labels?.[key] !== old.metadata.labels?.[key];
  const isScaledToZero = [object, old].some((one) => valueAt(one, ['spec', 'replicas']) === 0);
  const isReshaped =
    kind !== Deployment &&
    !isScaledToZero &&
    groupShapeOf(kind, object) !== groupShapeOf(kind, old);
  return [
    ...errorIf(
      isChanged(queueName) && queueNameOf(object) === undefined,
      labelField(queueName),
      'cannot be removed',
    ),
    ...errorIf(
      isChanged(queueName) && isServing,
      labelField(queueName),
      'can be changed only while no replica is ready',
    ),
    ...errorIf(
      isReshaped && isServing,
      'spec',
      'the size of a group, and the requests and placement of its Pods, can be changed only while no replica is ready; scale it to 0 first',
    ),
  ];
}

export function servingRules(kind: Kind, scope: Scope): AdmissionRule[] {
  const name = kind.kind.toLowerCase();
  const managesAll = scope.settings.manageJobsWithoutQueueName;
  const common = {
    kind,
    uses: [{ kind: LocalQueue, watch: true } as const, ...jobUses(scope)],
    objectSelector: managesAll ? undefined : hasLabel(queueName),
    namespaceSelector: managedNamespaces(scope),
  };
  const marking = {
    ...common,
    reinvocationPolicy: 'IfNeeded' as const,
    mutate(object: Draft<KubeObject>, { old, view }: AdmissionRequest<KubeObject>) {
      if (isCovered(kind, object, scope)) return;
      // A new label in a template restarts its Pods, which no ordinary update should cause.
      if (!old) applyDefaults(object, scope, view);
      if (asksForQueue(object, scope)) markTemplates(kind, object);
    },
  };
  const isEdited = `${SPEC_CHANGED} || object.metadata.?labels != oldObject.metadata.?labels || ${queueAnnotationsDiffer}`;
  const refusing = { ...common, operations: ['CREATE', 'UPDATE'], refusesAs: 'Forbidden' } as const;
  const forUnlabelled = [
    defineMutation({
      ...marking,
      name: `m${name}-default-queue.kb.io`,
      operations: ['CREATE'],
      failurePolicy: 'Ignore',
      objectSelector: undefined,
    }),
    defineValidation({
      ...refusing,
      name: `v${name}-annotated.kb.io`,
      objectSelector: undefined,
      matchConditions: [
        { name: 'newly-annotated', expression: isNew((it) => annotationIn(it, queueName)) },
        { name: 'unlabelled', expression: `!${labelIn('object')}.hasValue()` },
      ],
      validate: (object) => annotatedLabelErrors(object),
    }),
  ];
  return [
    defineMutation({
      ...marking,
      name: `m${name}.kb.io`,
      operations: ['CREATE', 'UPDATE'],
      matchConditions: [
        NOT_DELETING,
        {
          name: 'edited',
          expression: `${IS_CREATE} || object.spec != oldObject.spec || object.metadata.?labels != oldObject.metadata.?labels`,
        },
      ],
    }),
    defineValidation({
      ...refusing,
      name: `v${name}.kb.io`,
      matchConditions: [
        NOT_DELETING,
        { name: 'worth-validating', expression: `${IS_CREATE} || ${isEdited}` },
      ],
      validate: (object, { old }) =>
        isCovered(kind, object, scope)
          ? []
          : [
              ...newErrors((it) => errorsOf(kind, it), object, old),
              ...(old ? updateErrors(kind, object, old) : []),
            ],
    }),
    ...(managesAll ? [] : forUnlabelled),
  ];
}
