// Which Pods get a Workload evicted or are stopped, in states that no webhook would let a test reach.
import { describe, expect, test } from '@jest/globals';
import { PyTorchJob, QueueLabel, WorkloadPriorityClass } from '@headway-k8s/api';
import { controllerReference, Job, Pod, timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { JOB_KINDS, jobKindOf } from '@headway-k8s/jobs';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { priorityErrors } from '../../integrations/priority.js';
import { workloadName } from '../../integrations/workloads.js';
import {
  clusterQueue,
  condition,
  flavor,
  localQueue,
  NOW,
  podSet,
  queued,
  stored,
  template,
  workload,
} from '../../objects.fixture.js';
import { jobController } from '../job/controller.js';
import { workloadController } from './controller.js';

const scope = { jobKinds: JOB_KINDS, gatedKinds: [], settings: DEFAULT_SETTINGS };
const QUEUES = [clusterQueue([{ a: { cpu: 2 } }]), localQueue()];
const FLAVOR = flavor('a', { nodeLabels: { pool: 'a' } });
const ON_FLAVOR = { nodeSelector: { pool: 'a' } };
const LABELS = { [QueueLabel.podSet]: 'worker', [QueueLabel.podJobUid]: 'uid-j' };
const RECORD = JSON.stringify({ worker: { nodeSelector: ['pool'], tolerations: [] } });
const ago = (seconds) => timestamp(NOW - seconds * 1000);

const OURS = { 'headway.dev/made-by': 'queue', 'headway.dev/job-generation': '1' };
/** By how a job came to run: its generation, and its Workload's annotations. */
const HISTORIES = {
  unedited: [2, OURS],
  edited: [3, OURS],
  'of an earlier release': [5, { 'headway.dev/made-by': 'queue' }],
  "of Kueue's": [5, undefined],
};

function jobOf(generation, { spec = ON_FLAVOR, status = undefined, runPolicy = {} } = {}) {
  const Worker = {
    replicas: 2,
    template: { metadata: { labels: LABELS }, ...template({ cpu: 1 }, spec) },
  };
  return stored(PyTorchJob, 'j', {
    metadata: { generation, labels: queued, annotations: { 'headway.dev/added-by-queue': RECORD } },
    spec: { pytorchReplicaSpecs: { Worker }, runPolicy },
    status,
  });
}

function workloadOf(annotations, { resourceUsage = { cpu: 2 }, conditions = [], ...spec } = {}) {
  return workload(
    workloadName(PyTorchJob, jobOf(1)),
    [podSet({ cpu: 1 }, { name: 'worker', count: 2 })],
    {
      metadata: {
        annotations,
        labels: { [QueueLabel.jobUid]: 'uid-j' },
        ownerReferences: [controllerReference(jobOf(1))],
      },
      status: {
        conditions: [
          ...['QuotaReserved', 'Admitted', 'PodsReady'].map((type) => condition(type, 'True')),
          ...conditions,
        ],
        admission: {
          clusterQueue: 'pool',
          podSetAssignments: [{ name: 'worker', count: 2, flavors: { cpu: 'a' }, resourceUsage }],
        },
      },
      ...spec,
    },
  );
}

function pod(name, { main = { cpu: 1 }, sidecar = undefined, spec = {}, metadata = {} } = {}) {
  const { containers } = template(main).spec;
  if (sidecar) containers.push({ name: 'proxy', resources: { requests: sidecar } });
  return stored(Pod, name, {
    metadata: { labels: LABELS, ownerReferences: [controllerReference(jobOf(1))], ...metadata },
    spec: { containers, nodeName: 'n', ...ON_FLAVOR, ...spec },
    status: { phase: 'Running' },
  });
}

function evictionFor(
  history,
  pods,
  { job = {}, held = {}, others = [FLAVOR], resources = {} } = {},
) {
  const [generation, annotations] = HISTORIES[history];
  const own = workloadOf(annotations, held);
  const settings = {
    ...DEFAULT_SETTINGS,
    resources: { ...DEFAULT_SETTINGS.resources, ...resources },
  };
  const view = viewOf([jobOf(generation, job), own, ...pods, ...QUEUES, ...others]);
  const { writes, confirm } = workloadController({ ...scope, settings }).decide(own, view);
  const eviction = writes[0]?.status.conditions.find(({ type }) => type === 'Evicted');
  expect(confirm).toBe(eviction && true);
  return eviction?.message.replace('It ran more than it was granted: ', '');
}

describe.each(Object.keys(HISTORIES))('a job that is %s', (history) => {
  const two = [pod('a'), pod('b')];
  test.each([
    ['a small injected sidecar', [pod('a', { sidecar: { cpu: '500m', memory: '1Gi' } })]],
    ['an overhead', [pod('a', { spec: { overhead: { cpu: '250m' } } })]],
    [
      'a Pod beside its terminating predecessor',
      [...two, pod('c', { metadata: { deletionTimestamp: ago(0) } })],
    ],
    [
      'a Pod beside a predecessor that was stopped to keep its log',
      [...two, pod('c', { spec: { activeDeadlineSeconds: 1 } })],
    ],
    [
      'a Pod that was just made twice',
      [...two, pod('c', { metadata: { creationTimestamp: ago(59) } })],
    ],
  ])('runs on with %s', (_, pods) => expect(evictionFor(history, pods)).toBeUndefined());

  test("runs on with a LimitRange's default that it was charged for", () => {
    const held = { resourceUsage: { cpu: 2, memory: '16Gi' } };
    expect(
      evictionFor(history, [pod('a', { main: { cpu: 1, memory: '8Gi' } })], { held }),
    ).toBeUndefined();
  });

  test.each([
    [{ excludeResourcePrefixes: ['memory'] }],
    [{ quotaCheckStrategy: 'IgnoreUndeclared' }],
  ])('runs on with any amount of a resource that %j leaves out', (resources) => {
    expect(
      evictionFor(history, [pod('a', { sidecar: { memory: '1Ti' } })], { resources }),
    ).toBeUndefined();
  });

  test.each([
    ['Pod set worker has 3 Pods, in place of 2.', [...two, pod('c')]],
    [
      'Pod set worker has 3 Pods, in place of 2.',
      [...two, pod('c', { metadata: { creationTimestamp: ago(0), ownerReferences: undefined } })],
    ],
    [
      'Pod a does not select pool=a, the label of flavor a.',
      [pod('a', { spec: { nodeSelector: { pool: 'b' } } })],
    ],
    [
      'Pod a requests 4 cpu for container main, in place of 1 cpu.',
      [pod('a', { main: { cpu: 4 }, metadata: { generation: 2 } })],
    ],
    [
      'Pod a is of none of its pod sets.',
      [pod('a', { metadata: { labels: { ...LABELS, [QueueLabel.podSet]: 'other' } } })],
    ],
  ])('is evicted as: %s', (message, pods) => expect(evictionFor(history, pods)).toBe(message));

  const isEdited = history === 'edited';
  test.each([
    ['a large sidecar', { sidecar: { cpu: 2 } }, 'Pod a requests 3 cpu, in place of 1 cpu.'],
    [
      'a raised request',
      { main: { cpu: '1100m' } },
      'Pod a requests 1100m cpu for container main, in place of 1 cpu.',
    ],
  ])(
    `with %s ${isEdited ? 'is evicted, as an edit may have made it' : 'runs on, as only the cluster can have added it'}`,
    (_, shape, message) => {
      expect(evictionFor(history, [pod('a', shape)])).toBe(isEdited ? message : undefined);
    },
  );

  test(`whose flavor was relabelled ${isEdited ? 'must follow it' : 'keeps its selector'}`, () => {
    const relabelled = { spec: { nodeLabels: { pool: 'b' } } };
    const others = [{ ...FLAVOR, ...relabelled, metadata: { ...FLAVOR.metadata, generation: 2 } }];
    expect(evictionFor(history, two, { others }) !== undefined).toBe(isEdited);
  });
});

test.each([
  [{ excludeResourcePrefixes: ['memory'] }],
  [{ quotaCheckStrategy: 'IgnoreUndeclared' }],
])(
  'an edited job is evicted for more of a resource that %j leaves out, if that multiplies another',
  (rest) => {
    const resources = { ...rest, transformations: [{ input: 'cpu', multiplyBy: 'memory' }] };
    expect(
      evictionFor('edited', [pod('a', { sidecar: { memory: '1Ti' } })], { resources }),
    ).toContain('memory');
  },
);

test("a job that has swapped its flavor's selector is evicted once a Pod has the new one", () => {
  const swapped = { spec: { nodeSelector: { pool: 'b' } } };
  expect(evictionFor('edited', [pod('a')], { job: swapped })).toBeUndefined();
  expect(evictionFor('edited', [pod('a', swapped)], { job: swapped })).toContain(
    'does not select pool=a',
  );
});

// A tenant who resumes an admitted job before the queue does decides what its Pods are.
describe('a job that was resumed by hand', () => {
  const metadata = { labels: { [QueueLabel.podJobUid]: 'uid-j' } };
  test.each([
    [2, ON_FLAVOR, undefined],
    [3, ON_FLAVOR, 'It has 3 Pods, in place of 2.'],
    [1, { nodeSelector: {} }, 'Pod p0 does not select pool=a, the label of flavor a.'],
  ])('with %i Pods of %j that name no pod set is evicted as %p', (length, spec, message) => {
    const pods = Array.from({ length }, (_, i) => pod(`p${i}`, { metadata, spec }));
    expect(evictionFor('unedited', pods)).toBe(message);
  });

  test('with a larger template, and deleted behind a finalizer at once, is evicted', () => {
    const job = stored(Job, 'j', {
      metadata: { labels: queued, deletionTimestamp: ago(0) },
      spec: { template: template({ cpu: 9 }, ON_FLAVOR) },
    });
    const owned = { ownerReferences: [controllerReference(job)] };
    const own = workloadOf(OURS);
    Object.assign(own.metadata, owned);
    const large = pod('a', { main: { cpu: 9 }, metadata: owned });
    const { writes } = workloadController(scope).decide(
      own,
      viewOf([job, own, large, ...QUEUES, FLAVOR]),
    );
    expect(JSON.stringify(writes ?? [])).toContain('Pod a requests 9 cpu');
  });
});

describe.each([
  ['its operator', undefined, false],
  ['a manager that was named since its start', 'example.com/nobody', true],
])('the Pods of a suspended job that is left to %s', (_, managedBy, isAbandoned) => {
  const job = { runPolicy: { suspend: true, managedBy } };

  test(`are ${isAbandoned ? '' : 'not '}counted`, () => {
    const pods = [pod('a'), pod('b'), pod('c')];
    expect(evictionFor('edited', pods, { job }) !== undefined).toBe(isAbandoned);
  });

  test(`are ${isAbandoned ? '' : 'not '}stopped by the queue`, () => {
    const suspended = jobOf(3, job);
    const view = viewOf([suspended, workloadOf(OURS), pod('a'), ...QUEUES, FLAVOR]);
    expect(jobController(jobKindOf(suspended), scope).decide(suspended, view).writes).toMatchObject(
      isAbandoned ? [{ patch: { spec: { activeDeadlineSeconds: 1 } } }] : [],
    );
  });
});

test('a suspended job that names another manager has its Pods labelled, though it reports none', () => {
  const job = jobOf(3, { runPolicy: { suspend: true, managedBy: 'example.com/nobody' } });
  const copied = pod('a');
  copied.metadata.labels = { ...LABELS, [QueueLabel.podJobUid]: 'uid-other' };
  const { writes = [] } = jobController(jobKindOf(job), scope).decide(
    job,
    viewOf([job, copied, ...QUEUES, FLAVOR], { watchedSince: 0 }),
  );
  expect(writes.find(({ kind }) => kind.kind === 'Pod')).toMatchObject({
    patch: { metadata: { labels: { [QueueLabel.podJobUid]: 'uid-j' } } },
  });
});

describe('the workers of a job whose Workload finished as the job did', () => {
  const status = { conditions: [condition('Succeeded', 'True', 'Done', NOW - 60_000)] };
  const job = jobOf(2, { status });
  const finished = workloadOf(OURS, { conditions: [condition('Finished', 'True')] });
  const writesBeside = (...others) => {
    const pods = [pod('a'), pod('b', { spec: { nodeName: undefined } })];
    const view = viewOf([job, finished, ...pods, ...QUEUES, FLAVOR, ...others]);
    return jobController(jobKindOf(job), scope).decide(job, view).writes;
  };

  test('run on while their quota is free', () => expect(writesBeside()).toEqual([]));

  test('are stopped once another job has it', () => {
    const other = { ...workloadOf(OURS), metadata: workload('other', []).metadata };
    expect(writesBeside(other)).toMatchObject([
      { verb: 'patch', patch: { spec: { activeDeadlineSeconds: 1 } } },
      { verb: 'delete' },
    ]);
  });
});

describe('a priority that was set by hand, past the webhook', () => {
  const priorityClassRef = { group: 'kueue.x-k8s.io', kind: 'WorkloadPriorityClass', name: 'low' };
  test.each([
    [{ priority: 99, priorityClassRef }, 10],
    [{ priority: 3, priorityClassRef }, undefined],
    [{ priority: 99 }, 0],
    [{ priority: -1 }, undefined],
  ])('as %j becomes %p', (spec, priority) => {
    const own = workloadOf({ ...OURS, 'headway.dev/priority-class-value': '10' }, spec);
    const low = stored(WorkloadPriorityClass, 'low', { value: 10 });
    const { writes } = workloadController(scope).decide(
      own,
      viewOf([jobOf(2), own, low, ...QUEUES]),
    );
    expect(writes[0]?.patch.spec.priority).toBe(priority);
  });
});

test.each([
  [50, 0],
  [100, 1],
])(
  'a prebuilt Workload of priority 99 and no class, set to %i, has %i errors',
  (priority, errors) => {
    const [edited, old] = [priority, 99].map((one) => workloadOf(undefined, { priority: one }));
    expect(priorityErrors(edited, old, viewOf())).toHaveLength(errors);
  },
);
