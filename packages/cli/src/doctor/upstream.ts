// Whether upstream's operator runs, and whether ours would see it.
import { Lease, Pod } from '@headway-k8s/core';
import { advertOn, definitionOf, isRival, namespacesServedBy } from '@headway-k8s/core/internal';
import type { Instance } from '@headway-k8s/core/internal';
import { OPERATORS, type OperatorName } from '../local/operators.js';
import { expiryOf } from '../why/leaders.js';
import { refOf } from '../why/report.js';
import { isReady } from '../why/rivals.js';
import type { Finding } from './report.js';
import type { Visit } from './visit.js';

const note = (message: string, object?: Pod | Lease): Finding => ({
  ...{ level: 'note', about: 'upstream', message },
  object: object && refOf(object),
});

function aimAt(namespace: string | undefined): string {
  return ` Set leaseNamespace=${namespace ?? ''}, or both operators will act.`;
}

function ofLease(lease: Lease, now: number, { lease: own }: Instance): Finding {
  const { holderIdentity = '' } = lease.spec ?? {};
  if (expiryOf(lease) < now) return note('Nobody holds it.', lease);
  if (advertOn(lease)) return note(`Headway holds it, as ${holderIdentity}.`, lease);
  const { namespace, name } = lease.metadata;
  const advice = own?.name === name && own.namespace !== namespace ? aimAt(namespace) : '';
  return note(`Upstream holds it, as ${holderIdentity}.${advice}`, lease);
}

export async function upstreamFindings(
  visit: Visit,
  operator: OperatorName,
  instance: Instance,
): Promise<Finding[]> {
  const { upstream, leaseName = '' } = definitionOf(OPERATORS[operator]);
  if (!upstream) return [];
  const { connection } = visit;
  const { rivalry } = instance;
  const likely = [upstream.usualNamespace, connection.namespace, ...(rivalry?.namespaces ?? [])];
  const [pods, leases] = await Promise.all([
    visit.search(Pod, { labels: { matchLabels: upstream.podLabels } }, likely),
    visit.search(Lease, { fields: { 'metadata.name': leaseName } }, likely),
  ]);

  const ofPod = (pod: Pod): Finding => {
    const { namespace = '' } = pod.metadata;
    const served = namespacesServedBy(pod, upstream)?.join(', ') ?? 'all namespaces';
    const contends = rivalry && isRival(pod, upstream, rivalry.served);
    const effect = rivalry?.namespaces.includes(namespace)
      ? ' Headway stands by for it.'
      : aimAt(namespace);
    const state = isReady(pod) ? 'ready' : 'not ready';
    return note(`${upstream.name}, ${state}, for ${served}.${contends ? effect : ''}`, pod);
  };
  const live = pods.found.filter((pod) => isRival(pod, upstream, undefined));
  return [
    ...live.map(ofPod),
    ...(live.length > 0 || pods.unseen ? [] : [note(`${upstream.name} has no Pod.`)]),
    ...leases.found.map((lease) => ofLease(lease, connection.now(), instance)),
  ];
}
