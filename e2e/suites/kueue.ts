// What each of Kueue's suites expects of the queue, and of its cluster.
import { ClusterTrainingRuntime, crds } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { beforeAll } from '@jest/globals';
import { podScript, shippedOperator, useWorld } from '../harness/index.js';
import type { World } from '../harness/world.js';
import { Peer, peerCrds } from '../peers/index.js';
import { fileFlag } from '../stalls/stalls.fixture.js';
import type { Command } from './exec-proxy.js';
import { addEmptyDeployment, WITH_POLICIES } from './stand-ins.js';

export const KUEUE_NODES = ['on-demand', 'spot'].map((name) => ({
  name,
  labels: { 'instance-type': name },
}));

/** LeaderWorkerSet's own operator runs beside our queue. */
export const WITH_LWS = {
  peers: ['lws'],
  frameworks: ['leaderworkerset.x-k8s.io/leaderworkerset'],
  deployments: [['lws-system', 'lws-controller-manager']],
};

export const kueueEnv = ({ cluster }: World) => ({
  E2E_TEST_AGNHOST_IMAGE: 'agnhost',
  PROJECT_DIR: cluster.kubeconfig,
});

/** Starts our queue with these fields of Kueue's Configuration. */
export async function startAsKueue(
  world: World,
  fields: object,
  { servesApis = false, flags = [] } = {},
) {
  await addEmptyDeployment(world, 'kueue-system', 'kueue-controller-manager');
  const file = { apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration', ...fields };
  // A suite waits for a renewal of Kueue's Lease.
  const args = [
    '--leader-elect=true',
    '--leader-election-namespace=kueue-system',
    fileFlag(world, 'config', 'queue.yaml', file),
    ...flags,
  ];
  await (await world.install({ ...shippedOperator('queue'), servesApis }, args)).start();
}

const LWS_CRDS = await peerCrds('lws');

/** A cluster for one feature's specs. `deployments` are upstream's that the suite looks for. */
export function useFeatureWorld(
  { operators = [], peers = [], deployments = [], runtimes = [], frameworks = [], flags = [] },
  nodes,
  ofKubernetes,
) {
  const world = useWorld({
    operators,
    crds: [...crds([...operators, 'queue']), ...LWS_CRDS],
    flags: WITH_POLICIES,
    nodes,
  });
  beforeAll(async () => {
    for (const [namespace, name] of deployments) await addEmptyDeployment(world, namespace, name);
    for (const runtime of runtimes) await world.client.create(ClusterTrainingRuntime, runtime);
    for (const name of peers) await (await Peer.install(world, name)).start();
    const integrations = { frameworks: [...ofKubernetes, ...frameworks] };
    await startAsKueue(world, { integrations }, { flags });
  });
  return world;
}

/** Plays the server in the suites' Pods, which they tell to exit with `curl`. */
export const agnhost =
  ({ client }: World): Command =>
  async (namespace, argv, name) => {
    const [, code] = /\/exit\?code=(\d+)/.exec(argv.join(' ')) ?? [];
    const annotations = podScript({ runFor: '0s', exitCode: Number(code) });
    if (code) await client.patch(Pod, { namespace, name }, { metadata: { annotations } });
    return '';
  };
