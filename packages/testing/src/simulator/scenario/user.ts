// Simulates users, who submit and edit jobs and queues.
import { matchesSelector, type AdmissionView } from '@headway-k8s/core';
import type { Instance } from '@headway-k8s/core/internal';
import { SCRIPT } from '../cluster/script.js';
import { copyOf, isDeleting, valueAt, type Draft, type Stored } from '../model/objects.js';
import { NAMESPACE, type World } from '../world.js';
import { isJob, makeJob, QUEUE_LABEL, UNKNOWN, type SubmittedKind, isElastic } from './jobs.js';
import { QUEUES, quotaSpec } from './queues.js';
import { askForTopology } from './racks.js';

export const UNRELATED = 'example.com/bystander';
const BY = 'user';

/** One edit by a user. Returns false if it does not apply to this job. */
type Edit = (user: User, job: Stored) => unknown;

const suspension = ({ spec }: Stored, suspend: boolean) => ({
  spec: spec?.runPolicy ? { runPolicy: { suspend } } : { suspend },
});

export const EDITS: Readonly<Record<string, Edit>> = {
  suspend({ world }, job) {
    const { store } = world;
    const [workload] = world.dependents(job, 'Workload');
    const set = (isOn: boolean) =>
      workload
        ? store.patch(workload, { spec: { active: !isOn } }, BY)
        : store.patch(job, suspension(job, isOn), BY);
    const resume = () => {
      set(false);
      if (!workload && job.metadata.labels?.[QUEUE_LABEL]) world.count('resume by hand');
    };
    if (world.dice.chance(0.85)) world.soon(1, 20_000, resume);
    return set(true);
  },
  'resume by hand': ({ world }, job) => world.store.patch(job, suspension(job, false), BY),
  scale({ world: { store, dice } }, job) {
    const [group] = job.spec?.workerGroupSpecs ?? [];
    if (job.metadata.labels?.[QUEUE_LABEL]) return false;
    if (group)
      return store.patch(
        job,
        { spec: { workerGroupSpecs: [{ ...group, replicas: dice.between(0, 4) }] } },
        BY,
      );
    const tfReplicaSpecs = { Worker: { replicas: dice.between(1, 3) } };
    return job.kind === 'TFJob' && store.patch(job, { spec: { tfReplicaSpecs } }, BY);
  },
  'edit an unknown field'({ world }, job) {
    const text = JSON.stringify(job.spec, (key, value: unknown) =>
      key === UNKNOWN ? Number(value) + 1 : value,
    );
    return job.kind !== 'Job' && world.store.patch(job, { spec: JSON.parse(text) as object }, BY);
  },
  delete: ({ world }, job) =>
    world.store.delete(
      job,
      { propagationPolicy: world.dice.pick(['Background', 'Foreground']) },
      BY,
    ),
  're-create'(user, job) {
    user.world.soon(0, 1500, () => user.submit(job.kind as SubmittedKind, job.metadata.name));
    return user.world.store.delete(job, { propagationPolicy: 'Background' }, BY);
  },
  'delete a Workload'({ world }, job) {
    const [workload] = world.dependents(job, 'Workload');
    return workload !== undefined && world.store.delete(workload, {}, BY);
  },
  'change a quota': ({ world }) =>
    world.store.patch(
      { kind: 'ClusterQueue', metadata: { name: world.dice.pick(QUEUES) } },
      { spec: quotaSpec(world) },
      BY,
    ),
};

export class User {
  constructor(
    readonly world: World,
    private readonly instances: readonly Instance[],
  ) {}

  submit(kind: SubmittedKind, name: string): void {
    const { dice } = this.world;
    const job = copyOf(makeJob(dice, kind, name));
    // A tenant's Pods must run for longer than an excess may last.
    const script = { runMs: 400_000, failOdds: 0 };
    if (this.world.hasTenant) job.metadata.annotations = { [SCRIPT]: JSON.stringify(script) };
    else if (dice.chance(0.12)) this.createUnrelatedObject(kind, job);
    if (this.world.hasRacks) askForTopology(dice, job);
    this.create(kind, job);
  }

  create(kind: string, object: Draft): void {
    this.world.store.create(kind, object, BY, (draft) => this.mutate(kind, draft));
  }

  /** Gives an elastic job another size. */
  resize(): void {
    const { store, dice } = this.world;
    const job = dice.pick(
      store.all().filter((one) => isJob(one) && isElastic(one) && !isDeleting(one)),
    );
    if (!job) return;
    const [group] = job.spec?.workerGroupSpecs ?? [];
    const size = dice.between(1, 4);
    this.world.count('resize', job.metadata.name);
    store.patch(
      job,
      {
        spec: group ? { workerGroupSpecs: [{ ...group, replicas: size }] } : { parallelism: size },
      },
      BY,
    );
  }

  edit(): void {
    const { store, dice } = this.world;
    const job = dice.pick(store.all().filter((one) => isJob(one) && !isDeleting(one)));
    const [name, edit] = dice.pick(Object.entries(EDITS)) ?? [];
    if (job && name && edit?.(this, job)) this.world.count(name, job.metadata.name);
  }

  /** Applies the operators' mutating webhooks, as a replica that is always up would. */
  private mutate(kind: string, draft: Stored): void {
    const { store, time } = this.world;
    const view = {
      now: () => time.now,
      get: (of: { kind: string }, name: Stored['metadata']) => store.get(of.kind, name),
      notInstalled: () => undefined,
    } as unknown as AdmissionView;
    for (const rule of this.instances.flatMap(({ admission }) => admission)) {
      const applies =
        rule.kind.kind === kind &&
        rule.operations.includes('CREATE') &&
        matchesSelector(rule.objectSelector ?? {}, draft.metadata.labels);
      if (applies && 'mutate' in rule) rule.mutate(draft, { old: undefined, view });
    }
  }

  /** Creates an unrelated object with the name or the labels of one of the job's children. */
  private createUnrelatedObject(
    kind: SubmittedKind,
    { metadata: { name = '' }, spec }: Draft,
  ): void {
    const { world } = this;
    const childLabels = {
      'training.kubeflow.org/job-name': name,
      'training.kubeflow.org/operator-name': 'other',
      'training.kubeflow.org/replica-type': 'worker',
    };
    const pod = { containers: [{ name: 'main', image: 'other' }] };
    const [ofKind, draft] = spec?.runPolicy
      ? ['Pod', { metadata: { name: `${name}-worker-0`, labels: childLabels }, spec: pod }]
      : [
          'Job',
          {
            metadata: {
              name: valueAt(spec, ['replicatedJobs']) ? `${name}-lead-0` : name,
              labels: { 'jobset.sigs.k8s.io/jobset-name': name },
            },
            spec: { suspend: true, template: { spec: pod } },
          },
        ];
    if (kind === 'Job' || world.store.get(ofKind, { ...draft.metadata, namespace: NAMESPACE }))
      return;
    // Half of these objects get a controller. Any object that is not a job can be that owner.
    const owners = /[02468]$/.test(name) ? world.store.list('LocalQueue').slice(0, 1) : [];
    const metadata = {
      ...draft.metadata,
      namespace: NAMESPACE,
      annotations: { [UNRELATED]: '' },
      ...(owners.length > 0 && {
        ownerReferences: owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
          apiVersion,
          kind,
          name,
          uid,
          controller: true,
        })),
      }),
    };
    const created = world.store.create(ofKind, { ...draft, metadata }, BY);
    if (world.dice.chance(0.6))
      world.soon(
        1000,
        40_000,
        () => world.store.current(created) && world.store.delete(created, {}, BY),
      );
  }
}
