import type { Kind, KubeObject, ObjectName } from '@headway-k8s/core';
import type { Arena } from '../arena/arena.js';
import { Milestones } from './milestones.js';

/** Enough to keep the API server busy, and few enough to leave the operator its turn. */
const SUBMITTERS = 8;

export const named = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

export async function inParallel<T>(
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
  atOnce = SUBMITTERS,
) {
  const next = items.values();
  const worker = async () => {
    for (const item of next) await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

/**
 * Submits one operator's jobs, and plays the controller below it. A job's name is unique in the
 * cluster.
 */
export abstract class Play {
  readonly milestones = new Milestones();
  /** Whether a job ends as soon as it has started. Otherwise it runs until `end`. */
  endsAtOnce = true;
  namespace = '';
  abstract readonly kind: Kind;
  /** How many jobs a drain has. */
  abstract readonly usualCount: number;
  /** By job, the children that `end` ends. */
  private readonly children = new Map<string, Map<string, KubeObject>>();
  private readonly sizes = new Map<string, number>();

  constructor(protected readonly arena: Arena) {}

  /** A job of `size` Pods. */
  abstract manifest(metadata: ObjectName, size: number): object;
  protected abstract readonly usualSize: number;
  protected abstract follow(): Promise<unknown>;
  abstract endChild(child): Promise<unknown>;

  protected childrenFor(size: number) {
    return size;
  }

  async begin(namespace?: string) {
    this.namespace = await this.arena.world.namespace({}, namespace);
    await this.follow();
    return this;
  }

  async submit(name: string, { size = this.usualSize, namespace = this.namespace } = {}) {
    this.sizes.set(name, this.childrenFor(size));
    await this.arena.client.create(this.kind, this.manifest({ name, namespace }, size));
  }

  /** Gives the time at which the last had finished. */
  async drain(jobs: readonly string[]) {
    await inParallel(jobs, (job) => this.submit(job));
    return this.milestones.lastOf(jobs, 'finished');
  }

  childrenOf(job: string) {
    return [...(this.children.get(job)?.values() ?? [])];
  }

  async end(job: string) {
    const children = this.childrenOf(job);
    await Promise.all(children.map((child) => this.endChild(child)));
  }

  protected isSubmitted(job: string) {
    return this.sizes.has(job);
  }

  /** Keeps the latest version of a child, and follows its job to `started` and `ended`. */
  protected async see(job: string, child: KubeObject, hasEnded: (child) => boolean) {
    if (!this.isSubmitted(job)) return;
    const children = this.children.get(job) ?? new Map<string, KubeObject>();
    this.children.set(job, children.set(child.metadata.name, child));
    if (children.size < this.sizes.get(job)) return;
    if (hasEnded(child) && this.childrenOf(job).every(hasEnded))
      this.milestones.reach(job, 'ended');
    if (this.milestones.reach(job, 'started') && this.endsAtOnce) await this.end(job);
  }

  protected finishWhen(kind: Kind, isFinished: (object) => boolean, jobOf = nameOf) {
    return this.arena.watch(kind, (object) => {
      if (isFinished(object)) this.milestones.reach(jobOf(object), 'finished');
    });
  }
}

const nameOf = ({ metadata }: KubeObject) => metadata.name;
