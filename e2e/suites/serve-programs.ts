// Plays Ray Serve, a gateway and `curl` on simulated Pods. A request takes the path that the operator
// has laid, and is answered from the Serve config of the cluster that it reaches.
import { setTimeout as sleep } from 'node:timers/promises';
import { RayLabel } from '@headway-k8s/api';
import { isDeleting, isPodReady, Pod, Service } from '@headway-k8s/core';
import type { World } from '../harness/world.js';
import { acceptGateways, HTTPRoute } from '../ray/gateway.fixture.js';
import type { Command } from './exec-proxy.js';

const settingOf = ({ deployments }, deployment: string) =>
  deployments.find(({ name }) => name === deployment).user_config;

/** The applications that upstream's tests deploy, by import path. */
const APPLICATIONS = {
  'fruit.deployment_graph': (config, [, count]) => settingOf(config, 'MangoStand').price * count,
  'conditional_dag.serve_dag': (config, [, count]) =>
    `${settingOf(config, 'Multiplier').factor * count} pizzas please!`,
  'hello_serve:app': () => 'Hello, World!',
};

/** A backend of the Gateway's route, drawn by weight. */
async function backendOf({ client }: World, namespace: string, gateway: string) {
  const { items } = await client.list(HTTPRoute, { namespace });
  const route = items.find(({ spec }) => spec.parentRefs[0].name === gateway);
  const shares = route.spec.rules[0].backendRefs.flatMap(({ name, weight }) =>
    Array(weight).fill(name),
  );
  return shares[Math.floor(Math.random() * shares.length)];
}

async function clusterBehind(world: World, namespace: string, host: string) {
  const [, gateway] = /^(.+)-istio$/.exec(host) ?? [];
  const name = gateway ? await backendOf(world, namespace, gateway) : host;
  const { spec } = await world.read(Service, { namespace, name });
  const labels = { matchLabels: spec.selector };
  const { items } = await world.client.list(Pod, { namespace, labels });
  const pod = items.find((one) => isPodReady(one) && !isDeleting(one));
  if (!pod) throw new Error(`Service ${name} has no endpoint`);
  return pod.metadata.labels[RayLabel.cluster];
}

export const curl =
  (world: World): Command =>
  async (namespace, argv) => {
    const address = argv.find((word) => /^http:|\.svc\./.test(word));
    if (argv[0] !== 'curl' || !address) throw new Error(`cannot play ${argv.join(' ')}`);
    const { hostname, pathname } = new URL(address.replace(/^(http:\/\/)?/, 'http://'));
    const cluster = await clusterBehind(world, namespace, hostname.split('.')[0]);
    const { config } = world.dashboard.head(namespace, cluster).serve;
    const application = config?.applications.find((one) => one.route_prefix === pathname);
    if (!application || config.target_capacity === 0)
      throw new Error(`RayCluster ${cluster} has no replica for ${pathname}`);
    const body = argv.includes('-d') ? JSON.parse(argv[argv.indexOf('-d') + 1]) : [];
    return String(APPLICATIONS[application.import_path](application, body));
  };

/** A cluster forgets its applications with its head, and each Gateway and route is accepted. */
export async function playServe(world: World, signal: AbortSignal) {
  const labels = { matchLabels: { [RayLabel.nodeType]: 'head' } };
  const seen = new Set<string>();
  while (!signal.aborted) {
    const { items } = await world.client.list(Pod, { labels });
    for (const { metadata } of items.filter((one) => !seen.has(one.metadata.uid))) {
      seen.add(metadata.uid);
      const { serve } = world.dashboard.head(metadata.namespace, metadata.labels[RayLabel.cluster]);
      delete serve.config;
    }
    // An object may have gone since it was listed. The next round accepts the rest.
    await acceptGateways(world).catch(() => undefined);
    await sleep(1000);
  }
}
