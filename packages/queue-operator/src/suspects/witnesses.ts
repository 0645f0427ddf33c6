// Finds Pods that ran on elsewhere when one failed, which shows that the fault did not strike everywhere.
import { QueueLabel, Workload, type NodeHistory } from '@headway-k8s/api';
import { createdAt, indexBy, Pod, timeOf, type Index, type View } from '@headway-k8s/core';
import { heldAdmission, reservationTimeOf } from '@headway-k8s/jobs';
import type { SuspectSettings } from '../config/settings.js';
import { failedAt, failuresOf, jobUidOf, lifetimeOf, tenantOf, type Failure } from './failures.js';
import { goodRunOf, hasTrouble } from './pods.js';

/** The search ends after the Pods of this many jobs. */
const MAX_ASKED = 8;
const RUNNING = '';

const reservedAt = (workload: Workload) => timeOf(reservationTimeOf(workload));

/** Whether Pods that were made after a failure failed on its Node too, on more than another tenant's word. */
function wentOnAfter(failure: Failure, history: NodeHistory): boolean {
  const later = failuresOf(history).filter(
    ({ startedAt }) => timeOf(startedAt) > failedAt(failure),
  );
  const tenants = new Set(later.map(({ tenant }) => tenant));
  return tenants.size > 1 || tenants.has(failure.tenant);
}

export class Witnesses {
  /** Workloads lead to the Pods of a time, as an index over Pods would have to cache each one whole. */
  private readonly byPeriod: Index<Workload, Set<Workload>>;

  constructor(private readonly settings: SuspectSettings) {
    this.byPeriod = indexBy(Workload, (workload) =>
      workload.status?.admission
        ? [
            String(this.periodOf(reservedAt(workload))),
            ...(heldAdmission(workload) ? [RUNNING] : []),
          ]
        : [],
    );
  }

  /**
   * Up to two tenants. A fault may strike only Pods that start, so a new Pod's witness must not have
   * started before that fault began, nor have been made after it may have ended.
   */
  of(failure: Failure, history: NodeHistory, view: View): string[] {
    const at = failedAt(failure);
    const startedAt = timeOf(failure.startedAt);
    const isYoung = lifetimeOf(failure) < this.settings.goodRunMs;
    const madeBy = wentOnAfter(failure, history) ? at : startedAt;
    const ranThrough = (pod: Pod) => {
      const run = pod.spec.nodeName === history.metadata.name ? undefined : goodRunOf(pod);
      if (!run || run.from >= at || (run.to ?? Infinity) <= at) return false;
      return !isYoung || (run.from >= startedAt && createdAt(pod) <= madeBy);
    };
    const tenants = new Set<string>();
    let asked = 0;
    for (const workload of isYoung
      ? this.reservedBefore(at, view)
      : view.bucket(this.byPeriod, RUNNING)) {
      const uid = jobUidOf(workload);
      const tenant = tenantOf(workload, this.settings);
      if (reservedAt(workload) >= at || uid === failure.job.uid || tenants.has(tenant)) continue;
      const query = {
        namespace: workload.metadata.namespace,
        labels: { [QueueLabel.podJobUid]: uid },
      };
      const pods = view.list(Pod, query);
      // A job that has failed too shows only that the fault has ended.
      if (pods.some(ranThrough) && !pods.some(hasTrouble)) tenants.add(tenant);
      if (tenants.size === 2 || ++asked === MAX_ASKED) break;
    }
    return [...tenants].sort();
  }

  private periodOf(time: number): number {
    return Math.floor(time / this.settings.goodRunMs);
  }

  /** Those of the last two periods, the latest first. */
  private reservedBefore(time: number, view: View): Workload[] {
    return [0, -1]
      .flatMap((step) => [...view.bucket(this.byPeriod, String(this.periodOf(time) + step))])
      .sort((a, b) => reservedAt(b) - reservedAt(a));
  }
}
