import { MULTIKUEUE, QueueAnnotation, QueueLabel } from '@headway-k8s/api';
import {
  errorIf,
  isDnsLabel,
  isDnsSubdomain,
  Pod,
  sameJson,
  type FieldError,
  type KubeObject,
} from '@headway-k8s/core';
import {
  annotationField,
  countIn,
  fieldName,
  gateErrors,
  GATES_FIELD,
  gatesOf,
  isMarkedElastic,
  isSuspended,
  labelField,
  otherManagerOf,
  podSetNameOf,
  templateAt,
  valueAt,
  type JobKind,
  type Path,
} from '@headway-k8s/jobs';
import { unsupported, unsupportedMetadata } from '../model/metadata.js';
import { readPodShape } from '../model/requests/pod-shape.js';
import { isElastic } from './elastic.js';
import { recordOf } from './pod-sets/start-record.js';
import { prebuiltNameOf } from './prebuilt.js';
import { queueNameOf, type GenericJob, type Scope } from './scope.js';
import {
  readTopologyRequest,
  topologyRequestErrors,
  topologyRequestFrom,
} from '../model/topology/request.js';

const MAX_POD_SETS = 18;
const MAX_INT32 = 2 ** 31 - 1;

function prebuiltField({ metadata }: KubeObject): string {
  const key = QueueAnnotation.prebuiltWorkload;
  return metadata.annotations?.[key] ? annotationField(key) : labelField(key);
}

function podSetErrors(jobKind: JobKind, job: KubeObject): FieldError[] {
  const unrendered = jobKind.rendering?.errors(job) ?? [];
  if (unrendered.length > 0) return [...unrendered];
  const sources = jobKind.podSets(job);
  if (sources.length === 0 || sources.length > MAX_POD_SETS) {
    const message = `a queued job has 1 to ${MAX_POD_SETS} Pod templates, not ${sources.length}`;
    return [{ field: 'spec', message }];
  }
  const errors: FieldError[] = [];
  const names = new Set<string>();
  for (const source of sources) {
    const field = fieldName(source.path);
    const name = podSetNameOf(source);
    const template = templateAt(job, source) ?? source.implied;
    if (!isDnsLabel(name) || names.has(name)) {
      errors.push({ field, message: `its name, ${name}, must be a unique DNS label` });
    }
    names.add(name);
    if (!Number.isInteger(source.count) || source.count < 0 || source.count > MAX_INT32) {
      errors.push({ field, message: `the number of its Pods must be from 0 to ${MAX_INT32}` });
    }
    if (template) readPodShape(template, field, errors);
    else errors.push({ field, message: 'is required' });
  }
  const requesting =
    errors.length > 0
      ? []
      : sources.map((source) => ({
          count: source.count,
          topology: readTopologyRequest(
            topologyRequestFrom(templateAt(job, source)?.metadata?.annotations, source),
          ),
        }));
  errors.push(
    ...topologyRequestErrors(
      requesting,
      (index) => `${fieldName(sources[index]?.path ?? [])}.metadata.annotations`,
    ),
  );
  const canShrink = sources.some(({ countPaths }) => countPaths);
  for (const key of [QueueAnnotation.minParallelism, QueueAnnotation.completionsEqualParallelism]) {
    const isAsked = job.metadata.annotations?.[key] !== undefined;
    errors.push(...errorIf(isAsked && !canShrink, annotationField(key), 'applies only to a Job'));
  }
  return errors;
}

const { queueName, priorityClass, maxExecTime } = QueueLabel;
const LABEL_KEYS = [queueName, priorityClass, maxExecTime];
const { gatedBy, minParallelism, completionsEqualParallelism } = QueueAnnotation;
const ANNOTATION_KEYS = [
  gatedBy,
  minParallelism,
  completionsEqualParallelism,
  QueueAnnotation.elastic,
];
const ELASTIC_FIELD = annotationField(QueueAnnotation.elastic);

/** Refuses a label that is given as an annotation, where it would do nothing. */
export function annotatedLabelErrors(
  { metadata }: KubeObject,
  keys: readonly string[] = [queueName],
): FieldError[] {
  const { labels = {}, annotations = {} } = metadata;
  return keys.flatMap((key) =>
    errorIf(
      key in annotations && annotations[key] !== labels[key],
      annotationField(key),
      'does nothing as an annotation; make it a label',
    ),
  );
}

function labelledAnnotationErrors({ metadata }: KubeObject): FieldError[] {
  const { labels = {}, annotations = {} } = metadata;
  return ANNOTATION_KEYS.flatMap((key) =>
    errorIf(
      key in labels && labels[key] !== annotations[key],
      labelField(key),
      'does nothing as a label; make it an annotation',
    ),
  );
}

/** What is wrong with the labels and annotations by which anything is queued. */
export function metadataErrors(job: KubeObject, mayBeElastic = false): FieldError[] {
  const queue = queueNameOf(job);
  const prebuilt = prebuiltNameOf(job);
  const seconds = job.metadata.labels?.[QueueLabel.maxExecTime];
  return [
    ...unsupportedMetadata(job.metadata),
    ...annotatedLabelErrors(job, LABEL_KEYS),
    ...labelledAnnotationErrors(job),
    ...errorIf(
      isMarkedElastic(job) && !mayBeElastic,
      ELASTIC_FIELD,
      `a ${job.kind} cannot be elastic`,
    ),
    ...gateErrors(job),
    ...errorIf(
      queue !== undefined && !isDnsSubdomain(queue),
      labelField(QueueLabel.queueName),
      'must be the name of a LocalQueue, in lower case',
    ),
    ...errorIf(
      seconds !== undefined && !countIn(seconds),
      labelField(QueueLabel.maxExecTime),
      'must be a whole number of seconds, above 0',
    ),
    ...errorIf(
      prebuilt && !isDnsSubdomain(prebuilt),
      prebuiltField(job),
      'must be the name of a Workload',
    ),
    ...errorIf(
      prebuilt && gatesOf(job).length > 0,
      GATES_FIELD,
      'belongs on the prebuilt Workload',
    ),
  ];
}

/** Why a queued job cannot have a Workload. `job` must be as it was before admission. */
export function jobErrors(jobKind: JobKind, job: KubeObject): FieldError[] {
  const isRemote = otherManagerOf(jobKind, job) === MULTIKUEUE;
  const isFixed = prebuiltNameOf(job) ?? job.metadata.annotations?.[minParallelism];
  return [
    ...metadataErrors(job, jobKind.scaling !== undefined),
    ...(jobKind.queueingErrors?.(job) ?? []),
    ...podSetErrors(jobKind, job),
    ...errorIf(
      isFixed && isElastic({ jobKind, job }),
      ELASTIC_FIELD,
      `an elastic job can have neither a prebuilt Workload nor ${minParallelism}`,
    ),
    ...(isRemote ? [unsupported(fieldName(jobKind.managedBy?.path ?? []), 'MultiKueue')] : []),
  ];
}

/** Refuses a queue's label on the Pod template of something that is not queued. */
export function labelledTemplateErrors(object: KubeObject, template: Path): FieldError[] {
  const labels = [...template, 'metadata', 'labels'];
  return errorIf(
    valueAt(object, [...labels, queueName]) !== undefined,
    `${fieldName(labels)}[${queueName}]`,
    `a Pod is not queued alone, and this ${object.kind} is not queued`,
  );
}

/** Refuses what makes a job seem to be queued though it is not. */
export function unqueuedJobErrors(
  { jobKind, job }: GenericJob,
  { gatedKinds }: Scope,
): FieldError[] {
  const templates = gatedKinds.includes(Pod) ? [] : jobKind.podSets(job);
  const field = jobKind.borrowsPodsBy?.(job);
  const message = `a ${job.kind} with ${field ?? ''} has no Pods of its own to queue; put the label on what it runs on`;
  return [
    ...errorIf(field && queueNameOf(job) !== undefined, labelField(queueName), message),
    ...annotatedLabelErrors(job),
    ...templates.flatMap(({ path }) => labelledTemplateErrors(job, path)),
  ];
}

/**
 * Refuses a queue's label on the child of an unqueued job, which would resume it as often as it was
 * suspended.
 */
export function labelledChildErrors(child: KubeObject, root: KubeObject): FieldError[] {
  const message = `what belongs to a job is not queued alone; put the label on ${root.kind} ${root.metadata.name}`;
  const isMisplaced = queueNameOf(child) !== undefined && queueNameOf(root) === undefined;
  return errorIf(isMisplaced, labelField(QueueLabel.queueName), message);
}

/** The size of a job that may be started with fewer Pods, which is the queue's to set. */
function flexibleSize(jobKind: JobKind, job: KubeObject) {
  return jobKind
    .podSets(job)
    .filter(({ minCount }) => minCount !== undefined)
    .map(({ minCount, countPaths = [] }) => [
      minCount,
      ...countPaths.map((path) => valueAt(job, path)),
    ]);
}

/** Refuses a change to the node selector that admission added, which ties the Pods to their flavor. */
function movedErrors(jobKind: JobKind, job: KubeObject, old: KubeObject): FieldError[] {
  const record = recordOf(old);
  const before = jobKind.podSets(old);
  return jobKind.podSets(job).flatMap((source) => {
    const earlier = before.find(({ name }) => name === source.name);
    return (record.get(podSetNameOf(source))?.nodeSelector ?? []).flatMap((key) => {
      const path = ['spec', 'nodeSelector', key];
      const was = earlier && valueAt(old, [...earlier.path, ...path]);
      return errorIf(
        was !== undefined && was !== valueAt(job, [...source.path, ...path]),
        `${fieldName(source.path)}.spec.nodeSelector[${key}]`,
        'ties the job to the flavor that it was admitted to, and cannot be changed while it runs',
      );
    });
  });
}

export function jobUpdateErrors(
  { jobKind, job }: GenericJob,
  old: KubeObject,
  hasDefaultQueue: () => boolean,
): FieldError[] {
  const [isRunning, wasRunning] = [job, old].map((it) => !isSuspended(jobKind, it));
  const label = (it: KubeObject, key: string) => it.metadata.labels?.[key];
  const isChanged = (key: string) => label(job, key) !== label(old, key);
  const hadClass = label(old, priorityClass);
  const hasClass = label(job, priorityClass);
  const isUnqueued = isChanged(queueName) && queueNameOf(job) === undefined;
  const whileSuspended = 'can be changed only while the job is suspended';
  return [
    ...errorIf(isRunning && isChanged(queueName), labelField(queueName), whileSuspended),
    ...errorIf(
      !isRunning && isUnqueued && hasDefaultQueue(),
      labelField(queueName),
      'cannot be removed where a LocalQueue named default exists',
    ),
    ...errorIf(
      hadClass && !hasClass && !isUnqueued,
      labelField(priorityClass),
      'can be changed but not removed',
    ),
    ...errorIf(
      !hadClass && hasClass && isRunning,
      labelField(priorityClass),
      'can be added only while the job is suspended',
    ),
    ...errorIf(
      (isRunning || wasRunning) && isChanged(maxExecTime),
      labelField(maxExecTime),
      whileSuspended,
    ),
    ...errorIf(
      isRunning && prebuiltNameOf(job) !== prebuiltNameOf(old),
      prebuiltField(job),
      whileSuspended,
    ),
    ...errorIf(
      gatesOf(job).some((gate) => !gatesOf(old).includes(gate)),
      GATES_FIELD,
      'a gate can be removed but not added',
    ),
    ...errorIf(
      isRunning && wasRunning && !sameJson(flexibleSize(jobKind, job), flexibleSize(jobKind, old)),
      'spec.parallelism',
      `with ${QueueAnnotation.minParallelism}, the size ${whileSuspended}`,
    ),
    ...errorIf(
      isRunning && wasRunning && isMarkedElastic(job) !== isMarkedElastic(old),
      ELASTIC_FIELD,
      whileSuspended,
    ),
    ...(isRunning && wasRunning ? movedErrors(jobKind, job, old) : []),
  ];
}
