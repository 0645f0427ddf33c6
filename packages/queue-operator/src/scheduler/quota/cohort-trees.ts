import { ClusterQueue, Cohort } from '@headway-k8s/api';
import { indexBy, type Index, type View } from '@headway-k8s/core';
import { rootOf } from '../../model/queues/cohort-ancestry.js';
import { CohortNode, quotasOf } from './cohort-node.js';
import { addQuantities, type MutableQuantities } from './flavor-resource.js';

interface CohortQueues {
  readonly all: Set<ClusterQueue>;
  /**
   * What the queues lend, kept as a total so that one queue can learn its share without reading the
   * others.
   */
  readonly lent: MutableQuantities;
}

const detached = ({ metadata, spec }: ClusterQueue) =>
  new CohortNode(metadata.name, quotasOf(spec));

const queuesByCohort: Index<ClusterQueue, CohortQueues> = {
  kind: ClusterQueue,
  keys: ({ spec }) => (spec?.cohortName ? [spec.cohortName] : []),
  empty: () => ({ all: new Set(), lent: new Map() }),
  add({ all, lent }, queue) {
    all.add(queue);
    addQuantities(lent, detached(queue).lendable());
  },
  remove({ all, lent }, queue) {
    all.delete(queue);
    addQuantities(lent, detached(queue).lendable(), -1n);
  },
};

const cohortsByParent = indexBy(Cohort, ({ spec }) => (spec?.parentName ? [spec.parentName] : []));

/**
 * Whole cohort trees, read from the view as they are added. A queue without a cohort is a tree of
 * its own.
 */
export class CohortTrees {
  private readonly cohorts = new Map<string, CohortNode>();
  private readonly siblings: Iterable<ClusterQueue>[] = [];

  private readonly alone = new Set<string>();

  constructor(private readonly view: View) {}

  addTreeOf(queue: ClusterQueue): this {
    if (queue.spec?.cohortName) this.cohort(queue.spec.cohortName);
    else if (!this.alone.has(queue.metadata.name)) {
      this.alone.add(queue.metadata.name);
      this.siblings.push([queue]);
    }
    return this;
  }

  /**
   * Adds a cohort's whole tree, and returns its node. A cohort in or under a cycle is in no tree.
   */
  cohort(name: string): CohortNode | undefined {
    const root = this.cohorts.has(name) ? undefined : rootOf(name, this.view);
    if (root) this.addSubtree(root);
    return this.cohorts.get(name);
  }

  *queues(): Generator<ClusterQueue> {
    for (const queues of this.siblings) yield* queues;
  }

  /**
   * Makes a new node on each call. Usage is keyed by node, so a caller must keep the one it got.
   */
  nodeFor(queue: ClusterQueue): CohortNode {
    const node = detached(queue);
    node.parent = this.cohorts.get(queue.spec?.cohortName ?? '');
    return node;
  }

  private addSubtree(name: string): CohortNode {
    const { view } = this;
    const children = [...view.bucket(cohortsByParent, name)].map((c) =>
      this.addSubtree(c.metadata.name),
    );
    const { all, lent } = view.bucket(queuesByCohort, name);
    const height = Math.max(Math.min(all.size, 1), ...children.map((child) => child.height + 1));
    const quotas = quotasOf(view.spec(Cohort, { name }));
    const cohort = new CohortNode(name, quotas, height, [
      lent,
      ...children.map((c) => c.lendable()),
    ]);
    for (const child of children) child.parent = cohort;
    this.cohorts.set(name, cohort);
    this.siblings.push(all);
    return cohort;
  }
}
