// Faults in the cluster itself, and in what runs on it.
import { crds, JAXJob, JobSet, RayJob } from '@headway-k8s/api';
import { CustomResourceDefinition, Namespace, Pod, Secret } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';
import { OPERATORS, OWN_NAMESPACE } from './fleet.js';
import { HOME } from './flow.js';
import { SAFE_NODE } from './jobs.js';
import { persist, until } from './patience.js';
import { aLeader, aWhile, type Fault, type Scene } from './scene.js';

const aRunningPod = ({ observer, dice }: Scene) =>
  until('a Pod runs', () =>
    dice.pick(
      observer
        .pods()
        .filter(
          (pod) =>
            pod.status?.phase === 'Running' &&
            pod.spec.nodeName !== SAFE_NODE &&
            !pod.metadata.deletionTimestamp,
        ),
    ),
  );

export const CLUSTER_FAULTS: Record<string, Fault> = {
  async 'an etcd restart with compaction'({ cluster, dice }) {
    const downForMs = dice.between(500, 3000);
    await cluster.restartEtcd({ downForMs });
    return `down for ${downForMs} ms`;
  },

  /** Without its Secret an operator makes a new authority, and without its certificate only that. */
  async 'a rotated webhook certificate'({ cluster: { client }, dice }) {
    const name = {
      namespace: OWN_NAMESPACE,
      name: `headway-${dice.pick(OPERATORS)}-operator-webhook-cert`,
    };
    const served = async () => (await client.get(Secret, name))?.data?.['tls.crt'];
    const old = await until(`${name.name} exists`, served);
    const isWhole = dice.chance(0.5);
    await persist(() =>
      isWhole
        ? client.delete(Secret, name)
        : client.patch(Secret, name, { data: { 'tls.crt': '' } }),
    );
    await until(`${name.name} is renewed`, async () => ((await served()) || old) !== old);
    return `${name.name}${isWhole ? ', with its authority' : ''}`;
  },

  async 'a CRD that goes and comes back'(scene) {
    const { client } = scene.cluster;
    const { kind } = scene.dice.pick([JAXJob, JobSet, RayJob]);
    const crd = crds([...OPERATORS]).find(({ spec }) => spec.names.kind === kind);
    const spare = scene.ledger.doom((job) => job.kind === kind);
    await persist(() => client.delete(CustomResourceDefinition, crd.metadata));
    await until(
      `the CRD of ${kind} is gone`,
      async () => !(await client.get(CustomResourceDefinition, crd.metadata)),
    );
    await aWhile(scene);
    await until(
      `no ${kind} is left`,
      () => !scene.ledger.living.some(({ job }) => job.kind === kind),
    );
    spare();
    await persist(() => client.apply(CustomResourceDefinition, crd, { manager: 'storm' }));
    return kind;
  },

  async 'a terminating namespace'(scene) {
    const { cluster, flow, dice } = scene;
    const name = `${HOME}-${dice.between(100_000, 999_999)}`;
    await flow.addNamespace(name);
    scene.ledger.doom((job) => job.metadata.namespace === name);
    for (let count = 0; count < 3; count++) await flow.offer(name, dice);
    await aWhile(scene, 2);
    const jobs = scene.ledger.living.filter(({ job }) => job.metadata.namespace === name).length;
    await persist(() => cluster.client.delete(Namespace, { name }));
    return jobs > 0 ? `${name}, with ${jobs} jobs` : undefined;
  },
};

export const JOB_FAULTS: Record<string, Fault> = {
  async 'a dying Pod'(scene) {
    const { client } = scene.cluster;
    const pod = await aRunningPod(scene);
    scene.ledger.disturb(pod);
    // Ray's nodes restart in place, and one that is scripted to exit would do so for ever.
    const crashes = scene.dice.chance(0.5) && pod.spec.restartPolicy === 'Never';
    const annotations = podScript({ runFor: '0s', exitCode: 137 });
    const dying = crashes
      ? client.patch(Pod, pod.metadata, { metadata: { annotations } })
      : client.delete(Pod, pod.metadata);
    return dying.then(
      () => pod.metadata.name,
      () => undefined,
    );
  },

  async 'a dying Node'(scene) {
    const { cluster, observer, ledger, dice } = scene;
    const name = (await aRunningPod(scene)).spec.nodeName!;
    const disturb = () => {
      for (const pod of observer.pods()) if (pod.spec.nodeName === name) ledger.disturb(pod);
    };
    await cluster.loseNode(name);
    disturb();
    // The control plane notices after 50 s.
    await aWhile(scene, scene.isLong && dice.chance(0.2) ? 90 : 5);
    disturb();
    await persist(() => cluster.addNode({ name }));
    return name;
  },

  async 'a hanging dashboard'(scene) {
    const { dashboard } = scene.observer;
    const before = dashboard.hungCalls;
    dashboard.isHanging = true;
    await until('a dashboard is called', () => dashboard.hungCalls > before)
      .then(() => aWhile(scene, scene.isLong ? 15 : 3))
      .finally(() => (dashboard.isHanging = false));
    return `${dashboard.hungCalls - before} calls`;
  },

  /** It jumps twice: away, and back. */
  async 'a clock jump'(scene) {
    const leader = await aLeader(scene);
    const seconds = scene.dice.between(5, 120) * scene.dice.pick([1, -1]);
    const hasJumped = await leader.setClock(seconds * 1000).then(
      () => true,
      () => false,
    );
    await aWhile(scene, scene.isLong ? 10 : 4);
    await persist(() => leader.setClock(0));
    return hasJumped ? `${leader.name} by ${seconds} s` : undefined;
  },
};
