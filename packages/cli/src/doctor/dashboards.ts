// What may keep the Ray operator from the dashboards, which it asks how each RayJob and RayService is doing.
import { RayJob, RayLabel } from '@headway-k8s/api';
import { hasEnded, keyOf, Namespace, Pod } from '@headway-k8s/core';
import type { Instance } from '@headway-k8s/core/internal';
import { refOf, resultOfAny } from '@headway-k8s/inspect';
import { NetworkPolicy, obstacleTo, type Traffic } from './network-policies.js';
import type { Finding } from './report.js';
import type { DoctorContext } from './context.js';

const DASHBOARD_PORT = 8265;
const MESH_PROXIES = ['istio-proxy', 'linkerd-proxy'];

/** The labels that the chart gives the operator's Pods, under the release name of docs/switching.md. */
const labelsOfOurPods = ({ operator, name }: Instance) => ({
  'app.kubernetes.io/name': `headway-${operator}-operator`,
  'app.kubernetes.io/instance': name,
  'app.kubernetes.io/part-of': 'headway',
});

function usesProxy({ settings: { flags, fields } }: Instance): boolean {
  const flag = flags['use-kubernetes-proxy']?.at(-1);
  return flag ? flag.toLowerCase() === 'true' : fields['useKubernetesProxy'] === true;
}

function portOf({ spec }: Pod): Traffic['port'] {
  const port = spec.containers
    .flatMap(({ ports = [] }) => ports)
    .find(({ name }) => name === 'dashboard');
  return { number: port?.containerPort ?? DASHBOARD_PORT, name: port?.name };
}

export async function dashboardFindings(
  context: DoctorContext,
  instance: Instance,
): Promise<Finding[]> {
  const { ownNamespace, settings } = instance;
  const { namespace: served } = settings;
  const labels = { matchLabels: { [RayLabel.nodeType]: 'head' } };
  const heads = (await context.list(Pod, { namespace: served, labels })).found.filter(
    (pod) => !hasEnded(pod),
  );
  if (heads.length === 0) return [];
  const [jobs, namespaces, ...listings] = await Promise.all([
    context.list(RayJob, { namespace: served }),
    context.list(Namespace),
    ...(served ? [...new Set([served, ownNamespace])] : [undefined]).map((namespace) =>
      context.list(NetworkPolicy, { namespace }),
    ),
  ]);
  const policies = listings.flatMap(({ found }) => found);
  const labelsOf = new Map(
    namespaces.found.map(({ metadata }) => [metadata.name, metadata.labels]),
  );
  const endpoint = ({
    namespace = '',
    labels: own = {},
  }: Pick<Pod['metadata'], 'namespace' | 'labels'>) => ({
    namespace,
    // The operator's namespace may not exist yet.
    namespaceLabels: labelsOf.get(namespace) ?? { 'kubernetes.io/metadata.name': namespace },
    labels: own,
  });
  const from = endpoint({ namespace: ownNamespace, labels: labelsOfOurPods(instance) });
  const inUse = new Set(
    jobs.found
      .filter((job) => resultOfAny(job) === undefined)
      .map(({ metadata, status }) => keyOf({ ...metadata, name: status?.rayClusterName ?? '' })),
  );
  const byProxy = usesProxy(instance);

  return heads.flatMap((head) => {
    const { metadata, spec } = head;
    const traffic = { from, to: endpoint(metadata), port: portOf(head) };
    const hasJob = inUse.has(
      keyOf({ ...metadata, name: metadata.labels?.[RayLabel.cluster] ?? '' }),
    );
    const isOfService = metadata.labels?.[RayLabel.serve] !== undefined;
    const harm = isOfService
      ? 'Its RayService could not be deployed or upgraded.'
      : 'A RayJob there would not be seen to end.';
    const finding = (isCertain: boolean, message: string): Finding => ({
      level: isCertain && (hasJob || isOfService) ? 'problem' : 'note',
      about: 'network',
      object: refOf(head),
      message: `${message} ${harm}`,
    });
    const caller = byProxy ? 'the API server' : `the operator's Pods in ${ownNamespace}`;
    const dashboard = `its dashboard, on port ${traffic.port.number}`;

    const ofPolicies = (
      byProxy ? (['Ingress'] as const) : (['Ingress', 'Egress'] as const)
    ).flatMap((side) => {
      // No selector stands for the API server.
      const asked = byProxy
        ? { ...traffic, from: { namespace: '', namespaceLabels: {}, labels: {} } }
        : traffic;
      const obstacle = obstacleTo(asked, side, policies);
      if (!obstacle) return [];
      const isCertain = obstacle.isCertain && !byProxy && !namespaces.unseen;
      const names = obstacle.policies.map((policy) => keyOf(policy.metadata)).join(', ');
      return finding(
        isCertain,
        `NetworkPolicy ${names} ${isCertain ? 'keeps' : 'may keep'} ${caller} from ${dashboard}.`,
      );
    });
    const ofMesh = [...spec.containers, ...(spec.initContainers ?? [])]
      .filter(({ name }) => MESH_PROXIES.includes(name))
      .map(({ name }) => finding(false, `Its ${name} may keep ${caller} from ${dashboard}.`));
    return [...ofPolicies, ...ofMesh];
  });
}
