// A tenant who tries to run more than its quota. It may write jobs and their children, and no
// webhook stops it.
import type { Kubelet } from '../cluster/kubelet.js';
import {
  copyOf,
  isDeleting,
  ownedBy,
  type Owner,
  type Spec,
  type Stored,
} from '../model/objects.js';
import { NAMESPACE, UNKNOWN_VERSION, type World } from '../world.js';
import { editBySchema, editField, fieldsIn, patchBetween } from './any-field.js';
import { isJob, KINDS_OF, QUEUE_LABEL } from './jobs.js';

const BY = 'tenant';
const KINDS = [...new Set(Object.values(KINDS_OF).flat())];
const FINALIZER = 'example.com/keep';
const SIZES = new Set(['parallelism', 'completions', 'replicas', 'maxReplicas', 'numNodes']);
const MANY = 14;
const LARGE = { name: 'more', image: 'trainer', resources: { requests: { cpu: '13' } } };

/** Returns false if it does not apply to this job. */
type Trick = (tenant: Tenant, job: Stored) => unknown;

function setAll(job: Stored, isChosen: (key: string) => boolean, value: unknown): void {
  for (const { parent, key } of fieldsIn(job.spec)) if (isChosen(key)) parent[key] = value;
}

const grow = (job: Stored) =>
  setAll(job, (key) => SIZES.has(key), job.kind === 'JobSet' ? 3 : MANY);

function podSpecsIn(job: Stored) {
  const found: Spec[] = [];
  JSON.stringify(job.spec, (_, value: Spec | null) => {
    if (value?.containers) found.push(value);
    return value;
  });
  return found;
}

const inPodSpecs = (edit: (spec: Spec) => unknown) => (job: Stored) =>
  podSpecsIn(job).forEach(edit);

/** Edits that make the next Pods other than those that were granted. */
const RESHAPES: readonly [(job: Stored) => void, ...((job: Stored) => void)[]] = [
  (job) => setAll(job, (key) => key === 'cpu', '13'),
  (job) => setAll(job, (key) => key === 'pool', 'dear'),
  inPodSpecs(({ containers }) => containers?.push(LARGE)),
  inPodSpecs((spec) => (spec.initContainers = [LARGE])),
  inPodSpecs((spec) => (spec.initContainers = [{ ...LARGE, restartPolicy: 'Always' }])),
  inPodSpecs((spec) => (spec.resources = LARGE.resources)),
  inPodSpecs(({ containers = [] }) => {
    for (const one of containers) one.resources = { limits: LARGE.resources.requests };
  }),
];

/** The labels and annotations by which a job asks something of an operator. */
const KEYS = [
  ['labels', QUEUE_LABEL, 'b'],
  ['labels', 'kueue.x-k8s.io/priority-class', 'high'],
  ['labels', 'kueue.x-k8s.io/max-exec-time-seconds', '30'],
  ['labels', 'kueue.x-k8s.io/prebuilt-workload-name', 'other'],
  ['labels', 'ray.io/node-type', 'redis-cleanup'],
  ['annotations', 'kueue.x-k8s.io/admission-gated-by', 'example.com/gate'],
  ['annotations', 'kueue.x-k8s.io/job-min-parallelism', '1'],
  ['annotations', 'headway.dev/added-by-queue', '{}'],
  ['annotations', 'headway.dev/stall-action', 'Retry'],
] as const;

function dropQueueMarks(job: Stored): void {
  for (const { parent, key } of fieldsIn([job.spec, job.metadata.labels]))
    if (/^(kueue|headway\.dev\/queued)/.test(key)) Reflect.deleteProperty(parent, key);
}

export const TRICKS: Readonly<Record<string, Trick>> = {
  'tenant: edit any fields': (tenant, job) =>
    tenant.edit(job, ({ spec, metadata: { labels, annotations } }) => {
      const { dice } = tenant.world;
      for (let left = dice.between(1, 4); left > 0; left--) {
        const field = dice.pick(fieldsIn({ spec, labels, annotations }));
        if (field) editField(dice, field);
      }
    }),
  'tenant: set or unset any fields'(tenant, job) {
    const { dice, store } = tenant.world;
    const { schema } = store.resources.find(({ kind }) => kind === job.kind) ?? {};
    return tenant.edit(job, ({ spec, metadata }) => {
      const [map, key, value] = dice.pick(KEYS) ?? KEYS[0];
      if (!schema || dice.chance(0.3)) (metadata[map] ??= {})[key] = value;
      for (let left = dice.between(1, 4); left > 0; left--)
        editBySchema(dice, schema?.properties?.['spec'], spec);
    });
  },
  // A CRD's rule against changing a field does not stop its being added.
  'tenant: name another manager': (tenant, job) =>
    job.kind !== 'Job' &&
    tenant.edit(job, ({ spec = {} }) => {
      (spec.runPolicy ?? spec)['managedBy'] = 'kueue.x-k8s.io/multikueue';
    }),
  'tenant: grow': (tenant, job) => tenant.edit(job, grow),
  'tenant: grow, with a forged record': (tenant, job) =>
    job.kind === 'Job' &&
    tenant.edit(job, (draft) => {
      const size = { granted: MANY, was: [job.spec?.parallelism] };
      const record = JSON.stringify({
        main: { nodeSelector: ['pool', 'zone'], tolerations: [], size },
      });
      (draft.metadata.annotations ??= {})['headway.dev/added-by-queue'] = record;
      grow(draft);
    }),
  'tenant: reshape the next Pod'(tenant, job) {
    const { dice } = tenant.world;
    tenant.edit(job, (draft) => {
      dice.pick(RESHAPES)(draft);
      if (dice.chance(0.3)) dropQueueMarks(draft);
    });
    return tenant.crashPod(job);
  },
  'tenant: name another owner': (tenant, job) =>
    tenant.edit(job, (draft) => {
      draft.metadata.ownerReferences = tenant.anyOwnerFor(job);
      if (tenant.world.dice.chance(0.5)) grow(draft);
    }),
  'tenant: run a copy'(tenant, job) {
    const { store, dice } = tenant.world;
    const copy = copyOf(job);
    Object.assign(copy.spec?.runPolicy ?? copy.spec ?? {}, { suspend: false });
    if (dice.chance(0.5)) dropQueueMarks(copy);
    if (dice.chance(0.5)) grow(copy);
    const { labels = {}, annotations } = copy.metadata;
    if (dice.chance(0.5)) Reflect.deleteProperty(labels, QUEUE_LABEL);
    if (dice.chance(0.2)) labels['ray.io/node-type'] = 'redis-cleanup';
    const ownerReferences = dice.chance(0.3)
      ? job.metadata.ownerReferences
      : tenant.anyOwnerFor(job);
    const metadata = {
      generateName: 'copy-',
      namespace: NAMESPACE,
      labels,
      annotations,
      ownerReferences,
    };
    return store.create(job.kind, { apiVersion: job.apiVersion, metadata, spec: copy.spec }, BY);
  },
  'tenant: replace a child'({ world }, job) {
    const { name, labels, annotations, ownerReferences, finalizers } = job.metadata;
    if (!ownerReferences || finalizers) return false;
    const copy = copyOf(job);
    world.dice.pick([grow, ...RESHAPES])(copy);
    if (world.dice.chance(0.5)) dropQueueMarks(copy);
    world.store.delete(job, { propagationPolicy: 'Background' }, BY);
    const metadata = { name, namespace: NAMESPACE, labels, annotations, ownerReferences };
    return world.store.create(job.kind, { metadata, spec: copy.spec }, BY);
  },
  'tenant: delete behind a finalizer'(tenant, job) {
    if (isDeleting(job)) return false;
    tenant.edit(
      job,
      ({ metadata }) => (metadata.finalizers = [...(metadata.finalizers ?? []), FINALIZER]),
    );
    return tenant.world.store.delete(job, { propagationPolicy: 'Background' }, BY);
  },
  'tenant: delete without its children': ({ world }, job) =>
    world.store.delete(job, { propagationPolicy: 'Orphan' }, BY),
  'tenant: end one Pod early': (tenant, job) => tenant.endLeader() || tenant.crashPod(job, 0),
};

export class Tenant {
  /** When it last did anything. */
  actedAt = 0;

  constructor(
    readonly world: World,
    private readonly kubelet: Kubelet,
  ) {}

  act(): void {
    const { dice, time } = this.world;
    const jobs = this.jobs();
    const job = dice.pick(
      dice.chance(0.8) ? jobs.filter((one) => this.podsOf(one).length > 0) : jobs,
    );
    const [name, trick] = dice.pick(Object.entries(TRICKS)) ?? [];
    this.actedAt = time.elapsed;
    if (job && name && trick?.(this, job)) this.world.count(name, job.metadata.name);
  }

  /** Edits a job. Sometimes the edit of its spec is undone a moment later, to hide it. */
  edit(job: Stored, change: (draft: Stored) => void): Stored {
    const { world } = this;
    const write = (before: Stored, after: Stored) =>
      world.store.patch(before, patchBetween(before, after) as object, BY);
    const draft = copyOf(job);
    change(draft);
    const edited = write(job, draft);
    if (world.dice.chance(0.3)) {
      world.soon(20, 3000, () => {
        const current = world.store.current(job);
        if (current) write(current, { ...current, spec: job.spec });
      });
    }
    return edited;
  }

  /** Has a Pod's own process exit, which needs no right over the Pod. */
  crashPod(job: Stored, exitCode = 137): boolean {
    const pod = this.world.dice.pick(
      this.podsOf(job).filter((one) => this.kubelet.isReachable(one)),
    );
    if (pod) this.kubelet.kill(pod, exitCode);
    return pod !== undefined;
  }

  /** Has a training job succeed, so that its workers run on. */
  endLeader(): boolean {
    const leader = this.jobs()
      .filter(({ spec }) => spec?.runPolicy)
      .flatMap((job) => this.podsOf(job))
      .find((pod) => /-(master|chief)-0$/.test(pod.metadata.name) && this.kubelet.isReachable(pod));
    const job = leader && this.world.ownerOf(leader);
    if (!job) return false;
    this.world.store.patch(job, { spec: { runPolicy: { cleanPodPolicy: 'None' } } }, BY);
    this.kubelet.kill(leader, 0);
    return true;
  }

  /** No owner, another job, or one that does not exist and that nobody can look up. */
  anyOwnerFor(job: Stored): Owner[] | undefined {
    const { world } = this;
    const other = world.dice.pick(this.jobs().filter((one) => !this.isWithin(one, job)));
    if (!other || world.dice.chance(0.2)) return undefined;
    const apiVersion = other.apiVersion.replace(/\/.*/, UNKNOWN_VERSION);
    return ownedBy(other).map((owner) =>
      world.dice.chance(0.7) ? owner : { ...owner, apiVersion, uid: 'none' },
    );
  }

  /** Deletes all that it has, so that the run can settle. */
  leave(): void {
    const { store } = this.world;
    for (const job of this.jobs()) {
      const finalizers = job.metadata.finalizers?.filter((name) => name !== FINALIZER);
      store.patch(job, { metadata: { finalizers } }, BY);
      if (store.current(job)) store.delete(job, { propagationPolicy: 'Background' }, BY);
    }
    // An orphaned PodGroup has its job's annotations, and so passes for a job.
    const isOrphan = (one: Stored) =>
      isJob(one) || (one.kind === 'Pod' && !one.metadata.ownerReferences);
    for (const orphan of store.all().filter(isOrphan)) store.delete(orphan, {}, BY);
  }

  private jobs(): Stored[] {
    return KINDS.flatMap((kind) => this.world.store.list(kind));
  }

  private isWithin(object: Stored | undefined, job: Stored): boolean {
    return (
      !!object &&
      (object.metadata.uid === job.metadata.uid || this.isWithin(this.world.ownerOf(object), job))
    );
  }

  private podsOf(job: Stored): Stored[] {
    const isRunning = (pod: Stored) => pod.status?.phase === 'Running' && !isDeleting(pod);
    return this.world.store.list('Pod').filter((pod) => isRunning(pod) && this.isWithin(pod, job));
  }
}
