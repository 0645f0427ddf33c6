// Pods that fail at their start are replaced with a backoff. The failed Pod stays meanwhile, for
// its logs.
import type { RayCluster } from '@headway-k8s/api';
import { createdAt, elapsed, isDeleting, trueCondition, waiting } from '@headway-k8s/core';
import type { Outcome, Pod } from '@headway-k8s/core';
import { specHash } from '../../cluster-spec/spec-hash.js';
import type { RayClusterContext } from './plan.js';
import { describeTermination, hasTerminated, isReady, rayStatusOf } from './pod-state.js';
import type { StartFailures } from './record.js';

/** A Ray node that lasts this long has started well. */
const STEADY_SECONDS = 60;
const MAX_DELAY_SECONDS = 300;

const delayAfter = (count: number) =>
  count < 2 ? 0 : Math.min(5 * 2 ** (count - 2), MAX_DELAY_SECONDS);

function failedAtStart(pod: Pod, cluster: RayCluster): boolean {
  if (isDeleting(pod) || !hasTerminated(pod, cluster)) return false;
  const ray = rayStatusOf(pod, cluster);
  if (!ray || (ray.state?.waiting && ray.restartCount === 0)) return true;
  const { startedAt = '', finishedAt = '' } = ray.state?.terminated ?? {};
  const started = Date.parse(startedAt);
  // A container that could not be started at all is dated to the epoch.
  return started === 0 || Date.parse(finishedAt) - started < STEADY_SECONDS * 1000;
}

interface GroupBackoff {
  /** The count to store in the cluster's record. */
  readonly failures: StartFailures | undefined;
  /** Failed Pods that must not be deleted yet. */
  readonly kept: ReadonlySet<Pod>;
  readonly wait: Outcome | undefined;
}

/** The backoff of one group, whose Pods these are. */
export function backoffOf(
  { view, cluster }: RayClusterContext,
  pods: readonly Pod[],
  stored: StartFailures | undefined,
): GroupBackoff {
  const known = stored && stored.specHash === specHash(cluster.spec) ? stored : undefined;
  const terminated = pods.filter((pod) => failedAtStart(pod, cluster));
  const fresh = terminated.find((pod) => createdAt(pod) > (stored?.upTo ?? 0));
  const isSteady = (pod: Pod) =>
    isReady(pod) &&
    elapsed(
      view,
      trueCondition(pod.status?.conditions, 'Ready')?.lastTransitionTime,
      STEADY_SECONDS,
    );
  const failures = fresh
    ? {
        count: (known?.count ?? 0) + 1,
        countedAt: view.now(),
        upTo: pods.reduce((latest, pod) => Math.max(latest, createdAt(pod)), 0),
        account: describeTermination(fresh, cluster),
        specHash: specHash(cluster.spec),
      }
    : known && !(pods.length > 0 && pods.every(isSteady))
      ? known
      : undefined;
  if (!failures) return { failures, kept: new Set(), wait: undefined };

  const { count, countedAt, account } = failures;
  const delay = delayAfter(count);
  // A failed Pod is deleted only after its failure is stored in the count.
  const isDue = !fresh && view.reached(countedAt + delay * 1000);
  const message = `${account} That is ${count} failed starts in a row, so the next comes after ${delay} s.`;
  const isFailing = count > 1 && (pods.length === 0 || !pods.every(isReady));
  return {
    failures,
    kept: new Set(isDue ? [] : terminated),
    wait: isFailing ? waiting('PodsKeepFailing', message) : undefined,
  };
}
