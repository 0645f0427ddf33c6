import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startLocalCluster } from '@headway-k8s/cluster';
import { whereNamespacesWork } from '../cluster/namespaces.fixture.js';
import { localSite, observe } from './observe.js';
import { TROUBLES } from './troubles.js';

const QUICK = TROUBLES.filter(({ slow }) => !slow).map((trouble) => [trouble.name, trouble]);

const reportsAsAKubelet = (pods) => () => {
  let cluster, shared;
  beforeAll(async () => {
    cluster = await startLocalCluster({ pods, nodes: 0 });
    shared = await localSite(cluster, 'shared');
  });
  afterAll(() => cluster?.stop());

  test.concurrent.each(QUICK)('%s', async (name, trouble) => {
    const site = trouble.disruptsNode ? await localSite(cluster, name) : shared;
    expect(await observe(trouble, site)).toEqual(trouble.expected);
  });
};

describe('simulated Pods report as under a kubelet', reportsAsAKubelet('simulated'));
whereNamespacesWork('Pods as processes report as under a kubelet', reportsAsAKubelet('process'));
