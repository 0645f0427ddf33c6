// The three ways in which a service loses its clusters: suspension, its timeout, and deletion.
import { RayService } from '@headway-k8s/api';
import { blocker, isDeleting, progressing, settled, waiting } from '@headway-k8s/core';
import type { Decision, Outcome, Write } from '@headway-k8s/core';
import { Finalizer } from '@headway-k8s/jobs';
import { deleteCluster, deletionWait } from '../clusters/retire.js';
import type { ServiceContext } from '../state/context.js';
import type { ServiceStatusDraft } from '../state/status.js';
import { deleteGatewayObjects } from '../traffic/gateway.js';
import { deleteService, ownServices } from '../traffic/services.js';

/** This finalizer keeps the service until its clusters have gone. */
export const SERVICE_FINALIZER = new Finalizer('ray.io/rayservice-finalizer');

interface Teardown {
  readonly outcome: Outcome;
  readonly writes: readonly Write[];
}

/** Undefined once they have all gone. */
function deleteAll(writes: readonly Write[]): Teardown | undefined {
  const targets = writes.flatMap((write) => (write.verb === 'delete' ? write.target : []));
  const [first] = targets;
  if (!first) return undefined;
  if (!targets.every(isDeleting)) return { outcome: progressing, writes };
  const { name, finalizers = [] } = first.metadata;
  const message = `${first.kind} ${name} is still being deleted. It has the finalizer ${finalizers.join(', ')}.`;
  return {
    outcome: waiting('ServiceTerminating', message, { blockers: [blocker(first)] }),
    writes,
  };
}

function deleteClusters(context: ServiceContext): Teardown | undefined {
  const [first] = context.clusters;
  const writes = context.clusters.map((cluster) => deleteCluster(context, cluster));
  return first && { outcome: isDeleting(first) ? deletionWait(first) : progressing, writes };
}

/** Deletes all that the service owns. Undefined once it has gone. */
export function tearDown(context: ServiceContext): Teardown | undefined {
  const clusters = deleteClusters(context);
  const others = deleteAll([
    ...ownServices(context).map(deleteService),
    ...deleteGatewayObjects(context),
  ]);
  const { outcome } = clusters ?? others ?? {};
  return outcome && { outcome, writes: [...(clusters?.writes ?? []), ...(others?.writes ?? [])] };
}

export function finalize(context: ServiceContext): Decision<RayService> {
  const { service } = context;
  // A deletion that orphans the children must leave them serving.
  const left = service.metadata.finalizers?.includes('orphan')
    ? undefined
    : deleteClusters(context);
  return left ?? { outcome: settled, writes: SERVICE_FINALIZER.remove(RayService, service) };
}

function setStopped(status: ServiceStatusDraft, reason: string, message: string): void {
  for (const type of ['Ready', 'UpgradeInProgress', 'RollbackInProgress'] as const)
    status.set(type, 'False', reason, message);
}

export function beginSuspension(
  status: ServiceStatusDraft,
  reason: string,
  message: string,
): Decision<RayService> {
  status.clear();
  status.set('Suspending', 'True', reason, message);
  setStopped(status, 'SuspendInProgress', 'The service is being suspended.');
  return status.decided();
}

/**
 * Undefined unless the service is suspended, or on its way there or back. Once stored, a suspension
 * runs to its end, so that no service is half old and half new.
 */
export function decideSuspension(context: ServiceContext): Decision<RayService> | undefined {
  const { service, status } = context;
  const isAsked = service.spec?.suspend === true;
  if (!isAsked && !status.is('Suspending') && !status.is('Suspended')) return undefined;
  status.observeGeneration();
  if (status.is('Suspending')) {
    const left = tearDown(context);
    if (left) {
      status.set(
        'Suspending',
        'True',
        'SuspendInProgress',
        'Its clusters and Services are being deleted.',
      );
      return status.decided(left);
    }
    const message = 'The service has no cluster.';
    status.set('Suspending', 'False', 'SuspendComplete', message);
    status.set('Suspended', 'True', 'SuspendComplete', message);
    setStopped(status, 'SuspendComplete', message);
    return status.decided();
  }
  if (!status.is('Suspended'))
    return beginSuspension(status, 'SuspendRequested', 'spec.suspend is true.');
  // A create that timed out may have made a cluster since.
  if (isAsked) return status.decided(deleteClusters(context) ?? { outcome: settled });
  status.set('Suspended', 'False', 'RayServiceResumed', 'spec.suspend is not true.');
  status.initialize();
  return status.decided();
}
