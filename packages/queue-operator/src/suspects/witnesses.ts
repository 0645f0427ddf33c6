// Finds Pods that ran on elsewhere when one failed, which shows that the fault did not strike everywhere.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { indexBy, Pod, timeOf, type Index, type View } from '@headway-k8s/core';
import { heldAdmission, reservationTimeOf } from '@headway-k8s/jobs';
import type { SuspectSettings } from '../config/settings.js';
import { failedAt, jobUidOf, lifetimeOf, tenantOf, type Failure } from './failures.js';
import { goodRunOf } from './pods.js';

/** The search ends after the Pods of this many jobs. */
const MAX_ASKED = 8;
const RUNNING = '';

const reservedAt = (workload: Workload) => timeOf(reservationTimeOf(workload));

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

  /** Up to two tenants. An old Pod is no witness for a new one, as a fault may strike only Pods that start. */
  of(failure: Failure, node: string, view: View): string[] {
    const at = failedAt(failure);
    const isYoung = lifetimeOf(failure) < this.settings.goodRunMs;
    const earliest = isYoung ? timeOf(failure.startedAt) : 0;
    const ranThrough = (pod: Pod) => {
      const run = pod.spec.nodeName === node ? undefined : goodRunOf(pod);
      return run && run.from >= earliest && run.from < at && (run.to ?? Infinity) > at;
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
      if (view.list(Pod, query).some(ranThrough)) tenants.add(tenant);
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
