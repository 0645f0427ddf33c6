// Compares a Node's failures with what else happened, on it and on other Nodes.
import { NodeHistory, QueueLabel } from '@headway-k8s/api';
import {
  createdAt,
  asksForGpu,
  indexBy,
  Pod,
  timeOf,
  type Index,
  type Node,
  type View,
} from '@headway-k8s/core';
import type { SuspectSettings } from '../config/settings.js';
import { QueuedPod } from '../integrations/pod-group.js';
import type { Scope } from '../integrations/scope.js';
import type { Census } from './census.js';
import {
  failedAt,
  failuresOf,
  goodRunAfter,
  isOpen,
  lifetimeOf,
  type Failure,
} from './failures.js';
import { goodRunOf } from './pods.js';
import { Witnesses } from './witnesses.js';

const isOf = ({ job, pod }: Failure, { metadata: { name, namespace, labels } }: Pod) =>
  namespace === job.namespace && (name === pod || labels?.[QueueLabel.podJobUid] === job.uid);

export class Reviewer {
  private readonly settings: SuspectSettings;
  private readonly witnesses: Witnesses;
  private readonly byPeriod: Index<NodeHistory, Set<NodeHistory>>;

  constructor(
    private readonly scope: Scope,
    private readonly census: Census,
  ) {
    this.settings = scope.settings.suspects;
    this.witnesses = new Witnesses(this.settings);
    this.byPeriod = indexBy(NodeHistory, (history) => [
      ...new Set(failuresOf(history).map((failure) => String(this.periodOf(failure)))),
    ]);
  }

  /** A history's failures, less the expired ones, each with what is now known of it. */
  review(history: NodeHistory, node: Node, hasProblem: boolean, view: View): Failure[] {
    const isCurrent = (failure: Failure) =>
      failedAt(failure) >= timeOf(node.metadata.creationTimestamp) &&
      !view.reached(failedAt(failure) + this.settings.windowMs);
    return failuresOf(history)
      .filter(isCurrent)
      .map((failure): Failure => {
        if (!isOpen(failure, history)) return failure;
        if (this.hasNodeDoneWell(failure, history, view))
          return { ...failure, dismissed: 'NodeDidWell' };
        const didWell = failure.retry?.didWell;
        if ((didWell ?? hasProblem) && this.isOfOutage(failure, history, view))
          return { ...failure, dismissed: 'Outage' };
        return didWell && !failure.witnesses
          ? { ...failure, witnesses: this.witnesses.of(failure, history, view) }
          : failure;
      });
  }

  private periodOf(failure: Failure): number {
    return Math.floor(failedAt(failure) / this.settings.outageSpanMs);
  }

  private podsOn(node: string, view: View): Pod[] {
    const kinds = this.scope.gatedKinds.length > 0 ? [Pod, QueuedPod] : [Pod];
    return kinds.flatMap((kind) => view.list(kind, { fields: { 'spec.nodeName': node } }));
  }

  /** Whether a later Pod has done better here. One without GPUs says nothing of one with them. */
  private hasNodeDoneWell(failure: Failure, history: NodeHistory, view: View): boolean {
    // A Pod that hangs is still ready.
    const isAtFault = (pod: Pod) =>
      failuresOf(history).some((one) => isOf(one, pod) && failedAt(one) > createdAt(pod));
    return this.podsOn(history.metadata.name, view).some((pod) => {
      const run = createdAt(pod) >= failedAt(failure) ? goodRunOf(pod) : undefined;
      if (!run || (failure.usesGpu && !asksForGpu(pod.spec)) || isAtFault(pod)) return false;
      return run.to === undefined
        ? view.reached(run.from + goodRunAfter(failure, this.settings))
        : run.to - run.from >= lifetimeOf(failure);
    });
  }

  /**
   * Whether other jobs failed on many other Nodes at about the same time. A larger cluster always has
   * some failures, so it takes more. One tenant's failures cannot hide a bad Node.
   */
  private isOfOutage(failure: Failure, { metadata: { name } }: NodeHistory, view: View): boolean {
    const all = this.census.all(view);
    const many = Math.min(Math.max(2, Math.sqrt(all) / 2), Math.max(1, all - 1));
    const nodes = new Set<string>();
    const jobs = new Set<string>();
    const tenants = new Set<string>();
    const isBeside = (other: Failure) =>
      Math.abs(failedAt(other) - failedAt(failure)) <= this.settings.outageSpanMs &&
      other.job.uid !== failure.job.uid &&
      !other.alsoOn?.includes(name);
    for (const step of [0, -1, 1]) {
      for (const other of view.bucket(this.byPeriod, String(this.periodOf(failure) + step))) {
        for (const { job, tenant } of other.metadata.name === name
          ? []
          : failuresOf(other).filter(isBeside)) {
          nodes.add(other.metadata.name);
          jobs.add(job.uid);
          tenants.add(tenant);
        }
        if (nodes.size >= many && jobs.size >= many && tenants.size >= 2) return true;
      }
    }
    return false;
  }
}
