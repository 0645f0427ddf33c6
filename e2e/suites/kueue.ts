// What each of Kueue's suites expects of the queue, and of its cluster.
import { Pod } from '@headway-k8s/core';
import { podScript, shippedOperator } from '../harness/index.js';
import type { World } from '../harness/world.js';
import { fileFlag } from '../stalls/stalls.fixture.js';
import type { Command } from './exec-proxy.js';
import { addEmptyDeployment } from './stand-ins.js';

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

/** Plays the server in the suites' Pods, which they tell to exit with `curl`. */
export const agnhost =
  ({ client }: World): Command =>
  async (namespace, argv, name) => {
    const [, code] = /\/exit\?code=(\d+)/.exec(argv.join(' ')) ?? [];
    const annotations = podScript({ runFor: '0s', exitCode: Number(code) });
    if (code) await client.patch(Pod, { namespace, name }, { metadata: { annotations } });
    return '';
  };
