// Gives a cluster its Serve config, labels its head, and copies what Ray says into the status.
import { RayLabel } from '@headway-k8s/api';
import { act, draftOf, isDeleting, patch, Pod, type Write } from '@headway-k8s/core';
import { eventOptions } from '../../common/children.js';
import { CONFIG_REJECTED } from '../../dashboard/serve.source.js';
import type { ServiceContext } from '../state/context.js';
import type { Role } from '../state/status.js';
import { answerOf, type ServeCluster } from './observe.js';

function sendConfig({ settings }: ServiceContext, seen: ServeCluster): Write[] {
  const { cluster, config, address } = seen;
  const answer = answerOf(seen);
  if (!address || !config || !answer) return [];
  // A head without fault tolerance forgets the applications when it restarts.
  const hasLostThem = config.names.length > 0 && Object.keys(answer.applications).length === 0;
  if (answer.hasConfig && !hasLostThem) return [];
  const message = `Sent the Serve config to RayCluster ${cluster.metadata.name}.`;
  return [
    act(
      settings.source.updateAction(address, config.body),
      eventOptions('Update', 'ServeApplications', message),
    ),
  ];
}

/** Whether the head should take requests. Undefined to leave it: a silent dashboard shows nothing. */
function headTakesRequests({ service }: ServiceContext, seen: ServeCluster): boolean | undefined {
  if (service.spec?.excludeHeadPodFromServeSvc || !seen.head.run) return false;
  const { hasHeadProxy, applications = {} } = answerOf(seen) ?? {};
  if (!hasHeadProxy) return hasHeadProxy;
  const all = Object.values(applications);
  if (all.length === 0) return false;
  // An application that is being built lists no deployments, although its last version still serves.
  return all.some((one) => one.status === 'RUNNING' || one.serveDeploymentStatuses) || undefined;
}

function labelHead(context: ServiceContext, seen: ServeCluster): Write[] {
  const { pod } = seen.head;
  const takesRequests = headTakesRequests(context, seen);
  if (!pod || isDeleting(pod) || takesRequests === undefined) return [];
  const value = String(takesRequests);
  const message = `Set ${RayLabel.serve}=${value} on Pod ${pod.metadata.name}.`;
  const options = eventOptions('Update', 'HeadPodServeLabel', message);
  return [
    patch(Pod, pod, ({ metadata }) => ((metadata.labels ??= {})[RayLabel.serve] = value), options),
  ];
}

function report({ status }: ServiceContext, role: Role, seen: ServeCluster): void {
  const own = status.of(role);
  own.rayClusterStatus = seen.cluster.status && draftOf(seen.cluster.status);
  // The last answer stands while the dashboard is silent, but not once the head is down.
  const applications = seen.address ? answerOf(seen)?.applications : {};
  if (applications)
    own.applicationStatuses =
      Object.keys(applications).length > 0 ? draftOf(applications) : undefined;
}

function reportRejection({ status }: ServiceContext, all: readonly ServeCluster[]): void {
  const rejection = all
    .map((seen) => answerOf(seen)?.rejection)
    .findLast((text) => text !== undefined);
  if (rejection !== undefined) status.set(CONFIG_REJECTED, 'True', 'BadRequest', rejection);
  else status.drop(CONFIG_REJECTED);
}

export type ServeClusters = Readonly<Record<Role, ServeCluster | undefined>>;

export function reconcileServe(context: ServiceContext, clusters: ServeClusters): Write[] {
  const present = (['active', 'pending'] as const).flatMap((role) => {
    const seen = clusters[role];
    if (seen) report(context, role, seen);
    return seen ?? [];
  });
  reportRejection(context, present);
  return present.flatMap((seen) => [...sendConfig(context, seen), ...labelHead(context, seen)]);
}
