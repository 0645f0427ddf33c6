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
  type KubeObject,
} from '@headway-k8s/core';
import type { JobAdapter } from '../jobs/adapter.js';
import { jobUses, roleOf, rootOf, type Scope } from '../jobs/role.js';
import { ADDED_ANNOTATION } from '../jobs/templates.js';
import { jobErrors, jobUpdateErrors, labelledChildErrors } from '../jobs/validation.js';

const DEFAULT_QUEUE = 'default';

const wasStarted = (object: string) =>
  `(has(${object}.metadata.annotations) && '${ADDED_ANNOTATION}' in ${object}.metadata.annotations)`;

/** Leaves out the patch that starts a job, and those that only touch finalizers or waits. */
const WORTH_VALIDATING = [
  "request.operation == 'CREATE'",
  'object.metadata.?labels != oldObject.metadata.?labels',
  "object.metadata.?annotations.orValue({}).exists(key, key.contains('kueue.x-k8s.io/'))",
  `object.metadata.generation != oldObject.metadata.generation && (${wasStarted('oldObject')} || !${wasStarted('object')})`,
].join(' || ');

function isNoChild({ adapters }: Scope): string {
  const isJob = adapters.map(
    ({ kind }) => `o.kind == '${kind.kind}' && o.apiVersion.startsWith('${kind.group}/')`,
  );
  return `!object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (${isJob.join(' || ')}))`;
}

function hasDefaultQueue({ metadata: { namespace } }: KubeObject, view: AdmissionView): boolean {
  return (
    !view.notInstalled(LocalQueue) && !!view.get(LocalQueue, { namespace, name: DEFAULT_QUEUE })
  );
}

export function jobRules(adapter: JobAdapter, scope: Scope): AdmissionRule[] {
  const name = adapter.kind.kind.toLowerCase();
  const common = {
    kind: adapter.kind,
    uses: [{ kind: LocalQueue, watch: true } as const, ...jobUses(scope)],
    objectSelector: hasLabel(QueueLabel.queueName),
    namespaceSelector: {
      matchExpressions: [
        { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: scope.exemptNamespaces },
      ],
    },
  };
  const onCreate = {
    ...common,
    operations: ['CREATE'] as const,
    matchConditions: [{ name: 'not-a-child', expression: isNoChild(scope) }],
    mutate(job: Draft<KubeObject>, { view }: AdmissionRequest<KubeObject>) {
      if (roleOf(job, scope) === 'free' && hasDefaultQueue(job, view)) {
        (job.metadata.labels ??= {})[QueueLabel.queueName] = DEFAULT_QUEUE;
      }
      if (roleOf(job, scope) === 'queued') adapter.setSuspended(job, true);
    },
  };

  return [
    defineMutation({ ...onCreate, name: `m${name}.kb.io` }),
    // An outage must not block jobs that never asked for a queue.
    defineMutation({
      ...onCreate,
      name: `m${name}-default-queue.kb.io`,
      failurePolicy: 'Ignore',
      objectSelector: {
        matchExpressions: [{ key: QueueLabel.queueName, operator: 'DoesNotExist' }],
      },
    }),
    defineValidation({
      ...common,
      name: `v${name}.kb.io`,
      operations: ['CREATE', 'UPDATE'],
      matchConditions: [{ name: 'worth-validating', expression: WORTH_VALIDATING }],
      validate(job, { old, view }) {
        const role = roleOf(job, scope);
        if (role === 'exempt') return [];
        if (role === 'child') {
          const root = rootOf(job, scope, view);
          return root ? newErrors((child) => labelledChildErrors(child, root.job), job, old) : [];
        }
        const errorsOf = (it: KubeObject) =>
          roleOf(it, scope) === 'queued' ? jobErrors(adapter, it) : [];
        return [
          ...newErrors(errorsOf, job, old),
          ...(old ? jobUpdateErrors(adapter, job, old, () => hasDefaultQueue(job, view)) : []),
        ];
      },
    }),
  ];
}
