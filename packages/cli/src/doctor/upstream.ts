// Whether upstream's operator runs, and whether ours would see it.
import type { OperatorName } from '@headway-k8s/api';
import { Lease, Pod } from '@headway-k8s/core';
import {
  leaderMetadataOf,
  claimsToServe,
  definitionOf,
  namespacesServedBy,
} from '@headway-k8s/core/internal';
import type { Instance, UpstreamScope } from '@headway-k8s/core/internal';
import { expiryOf, isReady, OPERATORS, refOf, rightsOf } from '@headway-k8s/inspect';
import type { Finding } from './report.js';
import type { DoctorContext } from './context.js';

const note = (message: string, object?: Pod | Lease): Finding => ({
  level: 'note',
  about: 'upstream',
  message,
  object: object && refOf(object),
});

function aimAt(namespace: string | undefined): string {
  return ` Set leaseNamespace=${namespace ?? ''}, or both operators will act.`;
}

function ofLease(lease: Lease, now: number, { lease: own }: Instance): Finding {
  const { holderIdentity = '' } = lease.spec ?? {};
  if (expiryOf(lease) < now) return note('Nobody holds it.', lease);
  if (leaderMetadataOf(lease)) return note(`Headway holds it, as ${holderIdentity}.`, lease);
  const { namespace, name } = lease.metadata;
  const advice = own?.name === name && own.namespace !== namespace ? aimAt(namespace) : '';
  return note(`Upstream holds it, as ${holderIdentity}.${advice}`, lease);
}

async function ofKindUpstream(context: DoctorContext, scope: UpstreamScope): Promise<Finding[]> {
  const { name, podLabels, kind } = scope.upstream;
  const { found } = await context.search(Pod, { labels: { matchLabels: podLabels } }, []);
  const live = found.filter((pod) => claimsToServe(pod, scope.upstream, undefined));
  const rights = await rightsOf(context.connection, live, scope);
  return live
    .filter((pod) => rights.get(pod) !== false)
    .map((pod) => {
      const isSeen = scope.namespaces.some((one) => ['', pod.metadata.namespace].includes(one));
      const effect = isSeen
        ? ` Headway leaves each ${kind.kind} of ${kind.version} to it.`
        : aimAt(pod.metadata.namespace);
      return note(`${name}, ${isReady(pod) ? 'ready' : 'not ready'}.${effect}`, pod);
    });
}

export async function upstreamFindings(
  context: DoctorContext,
  operator: OperatorName,
  instance: Instance,
): Promise<Finding[]> {
  const { upstream, leaseName = '' } = definitionOf(OPERATORS[operator]);
  if (!upstream) return [];
  const { connection } = context;
  const { upstreamScope } = instance;
  const likely = [
    upstream.usualNamespace,
    connection.namespace,
    ...(upstreamScope?.namespaces ?? []),
  ];
  const [pods, leases] = await Promise.all([
    context.search(Pod, { labels: { matchLabels: upstream.podLabels } }, likely),
    context.search(Lease, { fields: { 'metadata.name': leaseName } }, likely),
  ]);

  const live = pods.found.filter((pod) => claimsToServe(pod, upstream, undefined));
  const rights = await rightsOf(
    connection,
    live,
    upstreamScope ?? { upstream, namespaces: [], served: undefined },
  );
  if ([...rights.values()].includes(undefined))
    context.unseen.add(`the rights of ${upstream.name}'s Pods: cannot create subjectaccessreviews`);

  const ofPod = (pod: Pod): Finding => {
    const { namespace = '' } = pod.metadata;
    const served = namespacesServedBy(pod, upstream)?.join(', ') ?? 'all namespaces';
    const contends = upstreamScope && claimsToServe(pod, upstream, upstreamScope.served);
    if (contends && rights.get(pod) === false)
      return note(
        `Has the labels of ${upstream.name}, but not its rights. Headway ignores it.`,
        pod,
      );
    const effect = upstreamScope?.namespaces.includes(namespace)
      ? ' Headway stands by for it.'
      : aimAt(namespace);
    const state = isReady(pod) ? 'ready' : 'not ready';
    return note(`${upstream.name}, ${state}, for ${served}.${contends ? effect : ''}`, pod);
  };
  const ofKinds = instance.kindUpstreamScopes.map((scope) => ofKindUpstream(context, scope));
  return [
    ...live.map(ofPod),
    ...(live.length > 0 || pods.unseen ? [] : [note(`${upstream.name} has no Pod.`)]),
    ...leases.found.map((lease) => ofLease(lease, connection.now(), instance)),
    ...(await Promise.all(ofKinds)).flat(),
  ];
}
