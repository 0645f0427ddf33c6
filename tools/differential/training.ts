import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pod } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';
import { conditionOf, kindOf, mapValues } from '../conformance/queue/objects.js';
import { patiently } from '../conformance/ray/submit.js';
import { KINDS, replicasOf } from '../conformance/training/replicas.js';
import { STORIES, type Story } from '../conformance/training/samples.js';
import { claimsOf, LINGER_MS, trainingSuite } from '../conformance/training/suite.js';
import { create, kindsOf, type Script, type Suite } from './suite.js';

const MX_JOBS = ['byteps--dist_gpu_v1.yaml', 'mxjob_dist_v1.yaml', 'tune--mx_job_tune_gpu_v1.yaml'];

const tell = ({ notEnough = [], decides }: Story): Script =>
  async function* (stage, [written]) {
    const { world, namespace } = stage;
    await create(stage, claimsOf(written));
    // Upstream's operator says that it is ready while it is still setting up its webhooks.
    const [{ metadata }] = await patiently(() => create(stage, [written]));
    const reaches = (type: string) =>
      patiently(async () => {
        const condition = conditionOf(await world.read(kindOf(written), metadata), type);
        assert(condition?.startsWith('True'), `it is not ${type}`);
      });
    const exit = (suffix: string) =>
      world.client.patch(
        Pod,
        { namespace, name: `${metadata.name}-${suffix}` },
        { metadata: { annotations: podScript({ runFor: '0', exitCode: 0 }) } },
      );

    await reaches('Running');
    for (const { name } of replicasOf(written)) {
      await patiently(async () =>
        assert.equal((await world.read(Pod, { namespace, name })).status.phase, 'Running'),
      );
    }
    yield 'running';
    await Promise.all(notEnough.map(exit));
    yield 'not yet decided';
    await exit(decides);
    await reaches('Succeeded');
    await sleep(LINGER_MS);
    yield 'ended';
  };

const compared = Object.entries(STORIES).filter(([file]) => !MX_JOBS.includes(file));

export const training: Suite = {
  ...trainingSuite,
  peer: {},
  kinds: kindsOf('kubeflow.org/v1', ...Object.keys(KINDS).filter((kind) => kind !== 'MXJob')),
  scripts: mapValues(Object.fromEntries(compared), tell),
  notCompared: Object.fromEntries(MX_JOBS.map((file) => [file, 'v1.9.4 has no MXJob'])),
};
