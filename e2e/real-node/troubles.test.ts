// The real kubelet judges the local node: both meet each trouble, and must report the same.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startLocalCluster } from '@headway-k8s/cluster';
import { connect } from '@headway-k8s/core/runtime';
import { localSite, observe } from '../kubelet/observe.js';
import { TROUBLES } from '../kubelet/troubles.js';
import { NODE_NAME } from '../../tools/real-node/addresses.js';
import { powerOff, powerOn } from '../../tools/real-node/guest/power.js';

const { HEADWAY_TEST_KUBECONFIG: kubeconfig, HEADWAY_TEST_NODE_FOLDER: folder } = process.env;
const real = {
  client: await connect({ kubeconfig }),
  namespace: 'default',
  node: NODE_NAME,
  images: { busybox: 'busybox:1', missing: 'missing:1', slow: 'slow:1' },
  timeoutMs: 300_000,
  powerOff: () => powerOff(folder),
  powerOn: () => powerOn(folder),
};

let cluster;
beforeAll(async () => {
  cluster = await startLocalCluster({ pods: 'process', nodes: 0 });
});
afterAll(async () => {
  real.client.close();
  await cluster?.stop();
});

async function compare(name, trouble) {
  const standIn = await localSite(cluster, name);
  const [kubelet, local] = await Promise.all([observe(trouble, real), observe(trouble, standIn)]);
  expect(local).toEqual(kubelet);
  // `npm test` holds the local node to this.
  expect(trouble.expected).toEqual(kubelet);
}

const rows = (disruptsNode) =>
  TROUBLES.filter((trouble) => !!trouble.disruptsNode === disruptsNode).map((trouble) => [
    trouble.name,
    trouble,
  ]);

test.concurrent.each(rows(false))('%s', compare);
test.each(rows(true))('%s', compare);
