import { ClusterQueue, Cohort } from '@headway-k8s/api';
import { indexBy, type Index, type View } from '@headway-k8s/core';
import { rootOf } from '../../model/queues/cohort-ancestry.js';
import { Member } from './cohort-node.js';
import { enterAll, type Ledger } from './flavor-resource.js';
import { limitsOf } from './limits.js';

interface Queues {
  readonly all: Set<ClusterQueue>;
  /** Kept as a total, so that one queue can learn its share without reading the others. */
  readonly lent: Ledger;
}

const detached = ({ metadata, spec }: ClusterQueue) => new Member(metadata.name, limitsOf(spec));

export const queuesByCohort: Index<ClusterQueue, Queues> = {
  kind: ClusterQueue,
  keys: ({ spec }) => (spec?.cohortName ? [spec.cohortName] : []),
  empty: () => ({ all: new Set(), lent: new Map() }),
  add({ all, lent }, queue) {
    all.add(queue);
    enterAll(lent, detached(queue).lent());
  },
  remove({ all, lent }, queue) {
    all.delete(queue);
    enterAll(lent, detached(queue).lent(), -1n);
  },
};

const cohortsByParent = indexBy(Cohort, ({ spec }) => (spec?.parentName ? [spec.parentName] : []));

/** Whole trees of cohorts. A queue without a cohort is a tree of its own. */
export class Forest {
  private readonly cohorts = new Map<string, Member>();
  private readonly siblings: Iterable<ClusterQueue>[] = [];

  constructor(private readonly view: View) {}

  addTreeOf(queue: ClusterQueue): this {
    if (queue.spec?.cohortName) this.cohort(queue.spec.cohortName);
    else this.siblings.push([queue]);
    return this;
  }

  /** Adds its whole tree. A cohort in or under a cycle is in no tree. */
  cohort(name: string): Member | undefined {
    const root = this.cohorts.has(name) ? undefined : rootOf(name, this.view);
    if (root) this.grow(root);
    return this.cohorts.get(name);
  }

  *queues(): Generator<ClusterQueue> {
    for (const queues of this.siblings) yield* queues;
  }

  /** A new Member each time. */
  memberFor(queue: ClusterQueue): Member {
    const member = detached(queue);
    member.parent = this.cohorts.get(queue.spec?.cohortName ?? '');
    return member;
  }

  private grow(name: string): Member {
    const { view } = this;
    const children = [...view.bucket(cohortsByParent, name)].map((c) => this.grow(c.metadata.name));
    const { all, lent } = view.bucket(queuesByCohort, name);
    const height = Math.max(Math.min(all.size, 1), ...children.map((child) => child.height + 1));
    const limits = limitsOf(view.spec(Cohort, { name }));
    const cohort = new Member(name, limits, height, [lent, ...children.map((c) => c.lent())]);
    for (const child of children) child.parent = cohort;
    this.cohorts.set(name, cohort);
    this.siblings.push(all);
    return cohort;
  }
}
