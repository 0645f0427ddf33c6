// The webhooks that suspend and validate queued jobs, which Kueue has in its jobframework.
import { LocalQueue, QueueLabel } from '@headway-k8s/api';
import {
  defineMutation,
  defineValidation,
  hasLabel,
  newErrors,
  type AdmissionRequest,
  type AdmissionRule,
  type AdmissionView,
  type Draft,
  type FieldError,
  type Kind,
  type KubeObject,
  type LabelSelector,
} from '@headway-k8s/core';
import { labelField, setSuspended, type JobKind } from '@headway-k8s/jobs';
import { keepAdmission } from '../integrations/pod-sets/reapplied.js';
import { restored } from '../integrations/pod-sets/restore.js';
import { ADDED_ANNOTATION } from '../integrations/pod-sets/start-record.js';
import {
  ancestorsOf,
  isChild,
  jobUses,
  parentKinds,
  roleOf,
  type Scope,
} from '../integrations/scope.js';
import {
  jobErrors,
  jobUpdateErrors,
  labelledChildErrors,
  unqueuedJobErrors,
} from '../integrations/validation.js';

const DEFAULT_QUEUE = 'default';
const IS_CREATE = "request.operation == 'CREATE'";

const annotations = (object: string) => `${object}.metadata.?annotations.orValue({})`;
const wasStarted = (object: string) => `('${ADDED_ANNOTATION}' in ${annotations(object)})`;
const queueAnnotationDiffers = (a: string, b: string) =>
  `${annotations(a)}.exists(k, k.contains('kueue.x-k8s.io/') && !(k in ${annotations(b)} && ${annotations(a)}[k] == ${annotations(b)}[k]))`;

/**
 * The updates that need validating. The patch that starts a job does not, nor those that touch only
 * finalizers or waits.
 */
const WORTH_VALIDATING = [
  IS_CREATE,
  'object.metadata.?labels != oldObject.metadata.?labels',
  queueAnnotationDiffers('object', 'oldObject'),
  queueAnnotationDiffers('oldObject', 'object'),
  `object.metadata.generation != oldObject.metadata.generation && (${wasStarted('oldObject')} || !${wasStarted('object')})`,
].join(' || ');

const NOT_DELETING = {
  name: 'not-deleting',
  expression: '!has(object.metadata.deletionTimestamp)',
};

function isNoChild(scope: Scope): string {
  const isJob = parentKinds(scope).map(
    ({ group, kind }) => `o.kind == '${kind}' && o.apiVersion.startsWith('${group}/')`,
  );
  return `!object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (${isJob.join(' || ') || 'false'}))`;
}

function isUnlabelledOrRunning({ suspendPath }: JobKind): string {
  const suspend = suspendPath.map((key) => `[?${JSON.stringify(key)}]`).join('');
  return `!object.metadata.?labels[?'${QueueLabel.queueName}'].hasValue() || object${suspend}.orValue(false) != true`;
}

function managedNamespaces({ settings }: Scope): LabelSelector {
  const { matchLabels, matchExpressions = [] } = settings.managedJobsNamespaceSelector ?? {};
  const values = settings.exemptNamespaces;
  const notExempt = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values };
  return { matchLabels, matchExpressions: [...matchExpressions, notExempt] };
}

function hasDefaultQueue({ metadata: { namespace } }: KubeObject, view: AdmissionView): boolean {
  return (
    !view.notInstalled(LocalQueue) && !!view.get(LocalQueue, { namespace, name: DEFAULT_QUEUE })
  );
}

function childErrors(child: KubeObject, scope: Scope, view: AdmissionView): FieldError[] {
  const root = ancestorsOf(child, scope, view).at(-1);
  return root && roleOf(root, scope, view) !== 'queued' ? labelledChildErrors(child, root.job) : [];
}

/**
 * Built-in kinds get Kueue's webhook names. A configured kind adds its group, as two groups may
 * share a kind's name.
 */
function webhookName({ kind, group }: Kind, isConfigured: boolean, suffix = ''): string {
  return `${kind.toLowerCase().slice(0, 48)}${suffix}.${isConfigured ? `${group}.` : ''}kb.io`;
}

export function jobRules(jobKind: JobKind, scope: Scope): AdmissionRule[] {
  const { kind } = jobKind;
  const { manageJobsWithoutQueueName: managesAll, jobKinds } = scope.settings;
  const isConfigured = jobKinds.some(({ apiVersion }) => apiVersion.startsWith(`${kind.group}/`));
  const common = {
    kind,
    uses: [{ kind: LocalQueue, watch: true } as const, ...jobUses(scope)],
    objectSelector: managesAll ? undefined : hasLabel(QueueLabel.queueName),
    namespaceSelector: managedNamespaces(scope),
  };
  const onCreate = {
    ...common,
    operations: ['CREATE'] as const,
    reinvocationPolicy: 'IfNeeded' as const,
    matchConditions: [{ name: 'not-a-child', expression: isNoChild(scope) }],
    mutate(job: Draft<KubeObject>, { view }: AdmissionRequest<KubeObject>) {
      const labels = { [QueueLabel.queueName]: DEFAULT_QUEUE, ...job.metadata.labels };
      const isQueued = (it: KubeObject) => roleOf({ jobKind, job: it }, scope, view) === 'queued';
      const canDefault =
        job.metadata.labels?.[QueueLabel.queueName] === undefined &&
        isQueued({ ...job, metadata: { ...job.metadata, labels } });
      if (canDefault && hasDefaultQueue(job, view)) job.metadata.labels = labels;
      if (isQueued(job)) setSuspended(jobKind, job, true);
    },
  };
  // This webhook fails open, so that an outage does not block jobs that never asked for a queue.
  const forUnlabelled = defineMutation({
    ...onCreate,
    name: `m${webhookName(kind, isConfigured, '-default-queue')}`,
    failurePolicy: 'Ignore',
    // No selector: only a webhook that was called is reinvoked, and this one must see a label that
    // a later webhook adds.
    objectSelector: undefined,
    matchConditions: [
      ...onCreate.matchConditions,
      { name: 'not-held', expression: isUnlabelledOrRunning(jobKind) },
    ],
  });

  return [
    defineMutation({ ...onCreate, name: `m${webhookName(kind, isConfigured)}` }),
    ...(managesAll ? [] : [forUnlabelled]),
    defineMutation({
      ...common,
      name: `m${webhookName(kind, isConfigured, '-reapplied')}`,
      operations: ['UPDATE'],
      failurePolicy: 'Ignore',
      matchConditions: [
        NOT_DELETING,
        {
          name: 'started',
          expression: `${wasStarted('oldObject')} && object.spec != oldObject.spec`,
        },
      ],
      mutate: (job, { old }) => old && keepAdmission(jobKind, job, old),
    }),
    defineValidation({
      ...common,
      name: `v${webhookName(kind, isConfigured)}`,
      operations: ['CREATE', 'UPDATE'],
      refusesAs: 'Forbidden',
      matchConditions: [
        NOT_DELETING,
        { name: 'worth-validating', expression: WORTH_VALIDATING },
        // When all jobs are queued a child's label is never misplaced, so children need no call.
        ...(managesAll ? onCreate.matchConditions : []),
      ],
      validate(job, { old, view }) {
        const errorsOf = (it: KubeObject): FieldError[] => {
          const role = roleOf({ jobKind, job: it }, scope, view);
          if (role === 'queued') return jobErrors(jobKind, restored(jobKind, it, []));
          if (role === 'child') return childErrors(it, scope, view);
          return role === 'unqueued' ? unqueuedJobErrors({ jobKind, job: it }) : [];
        };
        const isQueued = (it: KubeObject) => roleOf({ jobKind, job: it }, scope, view) === 'queued';
        const changes =
          old && [old, job].some(isQueued)
            ? jobUpdateErrors({ jobKind, job }, old, () => hasDefaultQueue(job, view))
            : [];
        return [...newErrors(errorsOf, job, old), ...changes];
      },
    }),
  ];
}

/** Refuses a queue's label on a kind that is not queued, where it would do nothing. */
export function refusalRule(kind: Kind, why: string, scope: Scope): AdmissionRule {
  const label = (object: string) => `${object}.metadata.?labels[?'${QueueLabel.queueName}']`;
  return defineValidation({
    name: `v${kind.kind.toLowerCase()}-${kind.version}-not-queued.kb.io`,
    kind,
    uses: jobUses(scope),
    operations: ['CREATE', 'UPDATE'],
    refusesAs: 'Forbidden',
    objectSelector: hasLabel(QueueLabel.queueName),
    namespaceSelector: managedNamespaces(scope),
    matchConditions: [
      {
        name: 'newly-labelled',
        expression: `${label('object')}.hasValue() && (${IS_CREATE} || !${label('oldObject')}.hasValue())`,
      },
      // Skip the Pods of a started job, so that they never depend on the webhook.
      {
        name: 'not-admitted',
        expression: `!object.metadata.?labels[?'${QueueLabel.podSet}'].hasValue()`,
      },
    ],
    validate(object, { view }) {
      if (isChild(object, scope)) return childErrors(object, scope, view);
      return [{ field: labelField(QueueLabel.queueName), message: why }];
    },
  });
}
