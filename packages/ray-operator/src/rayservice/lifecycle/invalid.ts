import type { RayService } from '@headway-k8s/api';
import type { Decision, Outcome } from '@headway-k8s/core';
import { waitingForFix } from '@headway-k8s/jobs';
import type { ClusterSettings } from '../../settings/cluster.js';
import { retireClusters } from '../clusters/retire.js';
import { observeServe } from '../serve/observe.js';
import { reconcileServe } from '../serve/reconcile.js';
import { serviceMetadataErrors, serviceSpecErrors } from '../spec/validate.js';
import type { ServiceContext } from '../state/context.js';
import type { Role } from '../state/status.js';
import { routedClusters } from '../traffic/routing.js';

export function invalidityOf(service: RayService, settings: ClusterSettings): Outcome | undefined {
  const inMetadata = serviceMetadataErrors(service, settings);
  const errors = [...inMetadata, ...serviceSpecErrors(service, settings)];
  if (errors.length === 0) return undefined;
  return waitingForFix(
    inMetadata.length > 0 ? 'InvalidRayServiceMetadata' : 'InvalidRayServiceSpec',
    errors,
  );
}

/** An invalid edit changes nothing, and the clusters are kept serving with the config that they have. */
export function decideInvalid(context: ServiceContext, outcome: Outcome): Decision<RayService> {
  const { status } = context;
  const observe = (role: Role) => {
    const cluster = context[role];
    return cluster && observeServe(context, cluster, { capacity: status.of(role).targetCapacity });
  };
  const active = observe('active');
  const pending = observe('pending');
  const writes = [
    ...reconcileServe(context, { active, pending }),
    ...retireClusters(context, routedClusters(context)),
  ];
  const ofPending = status.of('pending').trafficRoutedPercent ? pending?.endpoints : 0;
  status.countEndpoints((active?.endpoints ?? 0) + (ofPending ?? 0));
  status.set(
    'Ready',
    'False',
    'ValidationFailed',
    outcome.state === 'waiting' ? outcome.message : '',
  );
  return status.decided({ outcome, writes });
}
