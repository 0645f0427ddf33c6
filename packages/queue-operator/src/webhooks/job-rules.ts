// The webhooks that suspend and validate queued jobs, which Kueue has in its jobframework.
import { LocalQueue, QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  defineMutation,
  defineValidation,
  hasLabel,
  newErrors,
  type AdmissionRequest,
  type AdmissionRule,
  type AdmissionView,
  type Draft,
  type FieldError,
  type KubeObject,
} from '@headway-k8s/core';
import { JOB_KINDS_BY_NAME, setAt, setSuspended, valueAt, type JobKind } from '@headway-k8s/jobs';
import { childExcess } from '../integrations/grant/children.js';
import { keepAdmission } from '../integrations/pod-sets/reapplied.js';
import { restored } from '../integrations/pod-sets/restore.js';
import { ADDED_ANNOTATION } from '../integrations/pod-sets/start-record.js';
import {
  asksForQueue,
  childKindOf,
  genericJobOf,
  jobUses,
  lineageOf,
  roleOf,
  rootOf,
  type GenericJob,
  type Scope,
} from '../integrations/scope.js';
import {
  jobErrors,
  jobUpdateErrors,
  labelledChildErrors,
  unqueuedJobErrors,
} from '../integrations/validation.js';
import { applyDefaults, hasDefaultQueue } from './defaults.js';
import {
  annotationIn,
  hasController,
  IS_CREATE,
  isNew,
  labelIn,
  managedNamespaces,
  NOT_DELETING,
  optionalAt,
  queueAnnotationsDiffer,
  SPEC_CHANGED,
} from './matching.js';

const record = (object: string) => annotationIn(object, ADDED_ANNOTATION);
const wasStarted = (object: string) => `${record(object)}.hasValue()`;

const isSuspendedIn = (object: string, { suspendPath }: JobKind) =>
  `${optionalAt(object, suspendPath)}.orValue(false)`;

/**
 * The updates that need validating. The patch that starts a job does not, nor those that touch only
 * finalizers or waits.
 */
function worthValidating(jobKind: JobKind): string {
  const isStart = `${isSuspendedIn('oldObject', jobKind)} == true && !${wasStarted('oldObject')} && ${wasStarted('object')}`;
  return [
    IS_CREATE,
    'object.metadata.?labels != oldObject.metadata.?labels',
    queueAnnotationsDiffer,
    `${SPEC_CHANGED} && !(${isStart})`,
  ].join(' || ');
}

/** The kinds whose operators make jobs of this kind. */
const parentsOf = (jobKind: JobKind, { jobKinds }: Scope) =>
  jobKinds.filter((parent) => childKindOf(parent, jobKind));

/**
 * Leaves out an unlabelled job that looks like a child, so that a large JobSet costs no calls. The
 * controller suspends one whose owner does not bear that out.
 */
function mayBeQueued(jobKind: JobKind, scope: Scope) {
  const parents = parentsOf(jobKind, scope).filter((parent) => !parent.borrowsPodsBy);
  const kinds = [...parents.map(({ kind }) => kind), ...scope.settings.externalFrameworks];
  return {
    name: 'not-a-child',
    expression: `${labelIn('object')}.hasValue() || !${hasController(kinds)}`,
  };
}

/** Holds a new job that is to be queued, and gives it the default queue if it names none. */
function hold(jobKind: JobKind, job: Draft<KubeObject>, scope: Scope, view: AdmissionView): void {
  const role = roleOf({ jobKind, job }, scope, view);
  if (
    role === 'exempt' ||
    role === 'child' ||
    jobKind.borrowsPodsBy?.(job) ||
    jobKind.isCleanup?.(job)
  )
    return;
  applyDefaults(job, scope, view);
  if (asksForQueue(job, scope)) setSuspended(jobKind, job, true);
  jobKind.rendering?.clearAdmission?.(job, asksForQueue(job, scope));
  if (controllerOf(job)) return;
  // The Pods of a copy of a started job must not be taken for that job's.
  for (const { path } of jobKind.podSets(job)) {
    const label = [...path, 'metadata', 'labels', QueueLabel.podJobUid];
    if (valueAt(job, label) !== undefined) setAt(job, label, undefined);
  }
}

function errorsOfJob(genericJob: GenericJob, scope: Scope, view: AdmissionView): FieldError[] {
  const { jobKind, job } = genericJob;
  const role = roleOf(genericJob, scope, view);
  if (role === 'queued') return jobErrors(jobKind, restored(jobKind, job, []));
  if (role === 'unqueued') return unqueuedJobErrors(genericJob, scope);
  const root = role === 'child' && rootOf(lineageOf(genericJob, scope, view));
  return root && roleOf(root, scope, view) !== 'queued' ? labelledChildErrors(job, root.job) : [];
}

function excessOfChild(child: GenericJob, scope: Scope, view: AdmissionView): FieldError[] {
  const lineage = lineageOf(child, scope, view);
  const [parent] = lineage.ancestors;
  const root = rootOf(lineage);
  const isQueued = parent && root && roleOf(root, scope, view) === 'queued';
  return isQueued ? childExcess(child, parent, scope.settings) : [];
}

/**
 * Built-in kinds get Kueue's webhook names. A configured kind adds its group, as two groups may
 * share a kind's name. So may two versions, and the second adds its version.
 */
function webhookName(jobKind: JobKind, isConfigured: boolean, suffix = ''): string {
  const { kind, group, version, includes } = jobKind.kind;
  const second = includes && !JOB_KINDS_BY_NAME.includes(jobKind) ? `-${version}` : '';
  return `${kind.toLowerCase().slice(0, 48)}${second}${suffix}.${isConfigured ? `${group}.` : ''}kb.io`;
}

export function jobRules(jobKind: JobKind, scope: Scope): AdmissionRule[] {
  const { kind } = jobKind;
  const { manageJobsWithoutQueueName: managesAll, jobKinds } = scope.settings;
  const isConfigured = jobKinds.some(({ apiVersion }) => apiVersion.startsWith(`${kind.group}/`));
  const nameOf = (suffix?: string) => webhookName(jobKind, isConfigured, suffix);
  const common = {
    kind,
    uses: [{ kind: LocalQueue, watch: true } as const, ...jobUses(scope)],
    objectSelector: managesAll ? undefined : hasLabel(QueueLabel.queueName),
    namespaceSelector: managedNamespaces(scope),
  };
  const refusing = { ...common, operations: ['CREATE', 'UPDATE'], refusesAs: 'Forbidden' } as const;
  const notAChild = mayBeQueued(jobKind, scope);
  const onCreate = {
    ...common,
    operations: ['CREATE'] as const,
    reinvocationPolicy: 'IfNeeded' as const,
    matchConditions: [notAChild],
    mutate: (job: Draft<KubeObject>, { view }: AdmissionRequest<KubeObject>) =>
      hold(jobKind, job, scope, view),
  };
  const validate = (given: KubeObject, { old: before, view }: AdmissionRequest<KubeObject>) => {
    const { job } = genericJobOf(jobKind, given, view);
    const old = before && genericJobOf(jobKind, before, view).job;
    const isQueued = (it: KubeObject) => roleOf({ jobKind, job: it }, scope, view) === 'queued';
    const changes =
      old && [old, job].some(isQueued)
        ? jobUpdateErrors({ jobKind, job }, old, () => hasDefaultQueue(job, view))
        : [];
    const errorsOf = (it: KubeObject) => errorsOfJob({ jobKind, job: it }, scope, view);
    return [...newErrors(errorsOf, job, old), ...changes];
  };

  // This webhook fails open, so that an outage does not block jobs that never asked for a queue. The
  // controller queues those that it misses.
  const forUnlabelled = defineMutation({
    ...onCreate,
    name: `m${nameOf('-default-queue')}`,
    failurePolicy: 'Ignore',
    // No selector: only a webhook that was called is reinvoked, and this one must see a label that
    // a later webhook adds.
    objectSelector: undefined,
    matchConditions: [
      notAChild,
      {
        name: 'not-held',
        expression: `!${labelIn('object')}.hasValue() || ${isSuspendedIn('object', jobKind)} != true`,
      },
    ],
  });
  const forAnnotated = defineValidation({
    ...refusing,
    name: `v${nameOf('-annotated')}`,
    objectSelector: undefined,
    matchConditions: [
      {
        name: 'newly-annotated',
        expression: isNew((it) => annotationIn(it, QueueLabel.queueName)),
      },
      { name: 'unlabelled', expression: `!${labelIn('object')}.hasValue()` },
      notAChild,
    ],
    validate,
  });
  const parents = parentsOf(jobKind, scope).filter(
    (one) => childKindOf(one, jobKind)?.shareOf !== undefined,
  );
  // This one fails open too, as it sees the children of jobs that are not queued. It leaves out
  // suspending and resuming, which their operators do.
  const forChildren = defineValidation({
    ...refusing,
    name: `v${nameOf('-child')}`,
    operations: ['UPDATE'],
    failurePolicy: 'Ignore',
    objectSelector: undefined,
    matchConditions: [
      { name: 'child', expression: hasController(parents.map((parent) => parent.kind)) },
      {
        name: 'edited',
        expression: `${SPEC_CHANGED} && ${isSuspendedIn('object', jobKind)} == ${isSuspendedIn('oldObject', jobKind)}`,
      },
    ],
    validate: (job, { old, view }) =>
      newErrors((it) => excessOfChild({ jobKind, job: it }, scope, view), job, old),
  });

  return [
    defineMutation({ ...onCreate, name: `m${nameOf()}` }),
    ...(managesAll ? [] : [forUnlabelled]),
    defineMutation({
      ...common,
      name: `m${nameOf('-reapplied')}`,
      operations: ['UPDATE'],
      matchConditions: [
        NOT_DELETING,
        {
          name: 'started',
          expression: `${wasStarted('oldObject')} && (object.spec != oldObject.spec || ${record('object')} != ${record('oldObject')})`,
        },
      ],
      mutate: (job, { old }) => old && keepAdmission(jobKind, job, old),
    }),
    defineValidation({
      ...refusing,
      name: `v${nameOf()}`,
      matchConditions: [
        NOT_DELETING,
        { name: 'worth-validating', expression: worthValidating(jobKind) },
        // When all jobs are queued a child's label is never misplaced, so children need no call.
        ...(managesAll ? [notAChild] : []),
      ],
      validate,
    }),
    ...(managesAll ? [] : [forAnnotated]),
    ...(parents.length > 0 ? [forChildren] : []),
  ];
}
