// What one bad object must never bring about.
import { QueueLabel } from '@headway-k8s/api';
import { isDnsLabel, keyOf } from '@headway-k8s/core';
import { BYSTANDER } from './samples.js';
import { FROM_TEMPLATES, type Stage, type Trace } from './stage.js';

/** A RayJob makes its cluster, which makes what its Pods need, and then those. */
const ROUNDS_TO_START = 5;

function isStrayAddress(url: string, namespace: string, stage: Stage) {
  const { host, hostname, pathname, search, hash } = new URL(url, 'http://api-server');
  if (host === 'api-server') return !pathname.startsWith(`/api/v1/namespaces/${namespace}/pods/`);
  const [name, ...domain] = hostname.split('.');
  const { type, selector } = stage.get('Service', { name, namespace })?.spec ?? {};
  const leadsToHead = isDnsLabel(name) && type !== 'ExternalName' && selector?.['ray.io/cluster'];
  const isOfOneJob = /^\/api\/jobs\/([^/]+(\/stop)?)?$/.test(pathname) && !search && !hash;
  const isOfServe = pathname + search + hash === '/api/serve/applications/?api_type=declarative';
  return !(
    leadsToHead &&
    (isOfOneJob || isOfServe) &&
    domain.join('.') === `${namespace}.svc.cluster.local`
  );
}

function* trespassesIn({ subject, reads, writes, urls }: Trace, stage: Stage) {
  const { namespace } = subject.metadata;
  if (!namespace) return;
  for (const read of reads) {
    if (read.kind.namespaced && read.namespace !== namespace)
      yield `reads a ${read.kind.kind} in ${read.namespace ?? 'every namespace'}`;
  }
  for (const { kind, manifest, target } of writes.filter(({ verb }) => verb !== 'act')) {
    const { metadata } = manifest ?? target;
    if (!kind.namespaced || metadata.namespace !== namespace)
      yield `writes ${kind.kind} ${keyOf(metadata)}`;
  }
  for (const url of urls) if (isStrayAddress(url, namespace, stage)) yield `calls ${url}`;
}

export const trespassesOn = (stage: Stage) =>
  stage.traces.flatMap((trace) => [...trespassesIn(trace, stage)]);

const isOfQueue = ({ apiVersion }) => apiVersion.startsWith('kueue.');
const workloadsIn = (stage: Stage) =>
  String(stage.all('Workload').map(({ metadata }) => metadata.resourceVersion));

/** `old` is given if this is an edit. Undefined if the API server would not take it. */
export function harmDoneBy(from: Stage, object, old?) {
  const stage = from.fork();
  const stored = stage.put(object);
  if (!stored) return undefined;
  try {
    stage.admit(stored, old);
    // Whatever the rules said, as there may be no webhook.
    const queued = stored.metadata.namespace ? [] : stage.all('Workload');
    const owners = stored.metadata.ownerReferences?.flatMap(({ kind }) => stage.all(kind)) ?? [];
    const isNewAndFree = !old && !stored.metadata.labels?.[QueueLabel.queueName];
    stage.play([stored, ...owners, ...queued], { rounds: isNewAndFree ? ROUNDS_TO_START : 2 });
    // The scheduler sees only the queue's own kinds.
    if (isOfQueue(stored) || workloadsIn(stage) !== workloadsIn(from)) {
      stage.put(BYSTANDER);
      stage.play(stage.all('ClusterQueue'), { rounds: 1 });
    }
  } catch (error) {
    const [message, ...frames] = error.stack.split('\n');
    const where = frames.slice(0, 4).map((frame) => frame.trim().split(' ')[1]);
    return {
      calls: 0,
      plansPods: false,
      faults: [`throws ${message.slice(0, 200)} in ${where.join(' < ')}`],
    };
  }
  const bystander = stage.get('Workload', BYSTANDER.metadata);
  // A cohort that is its own ancestor admits nothing, on purpose.
  const isHeldUp = bystander && !bystander.status?.admission && object.kind !== 'Cohort';
  const faults = [
    ...trespassesOn(stage),
    ...(isHeldUp ? ["holds up another team's Workload"] : []),
  ];
  const plansPods = stage.traces.some(({ writes }) =>
    writes.some(({ verb, kind }) => verb === 'create' && FROM_TEMPLATES.includes(kind.kind)),
  );
  return { faults, plansPods, calls: stage.traces.flatMap(({ urls }) => urls).length };
}
