import { expect, test } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { CustomResourceDefinition } from '@headway-k8s/core';
import { eventually, type World } from '../harness/index.js';
import { run } from '../harness/run.js';
import { group, kindOf, template } from './cluster.fixture.js';

const groupsIn = (crd) =>
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.workerGroupSpecs;

/** Our CRD under another group, so that no operator acts on it and no other test sees it change. */
function copyOfCrd(apiGroup: string) {
  const { spec } = structuredClone(
    crds(['ray']).find((one) => one.spec.names.kind === 'RayCluster'),
  );
  const names = { kind: 'RayCluster', plural: 'rayclusters' };
  return {
    metadata: { name: `rayclusters.${apiGroup}` },
    spec: { ...spec, group: apiGroup, names },
  };
}

export function schema(world: World) {
  const headGroupSpec = { template: template() };

  async function apply(manager: string, manifest: object) {
    const { kubectl, kubeconfig, stateDirectory } = world.cluster;
    const args = [
      ...[`--kubeconfig=${kubeconfig}`, `--cache-dir=${stateDirectory}/kubectl`],
      ...['apply', '--server-side', `--field-manager=${manager}`, '--filename=-', '--output=json'],
    ];
    return JSON.parse(await run(kubectl, args, { input: JSON.stringify(manifest) }));
  }

  test.concurrent("merges groups by name, and stores KubeRay v1.8's fields", async () => {
    const Copy = kindOf('merged.example.com', 'RayCluster', 'rayclusters');
    await world.client.create(CustomResourceDefinition, copyOfCrd(Copy.group));
    const metadata = { name: 'a', namespace: await world.namespace() };
    const having = (spec) => ({ apiVersion: `${Copy.group}/v1`, kind: Copy.kind, metadata, spec });
    const newer = {
      idleSuspend: true,
      idleTerminationOptions: { timeoutSeconds: 30, policy: 'Delete' },
      gcsFaultToleranceOptions: { activePassiveHeadOptions: { enabled: true } },
    };
    const big = group('big', 1, { labelRefs: [{ name: 'rack' }] });
    const workerGroupSpecs = [group('small', 1), big];
    await eventually(() => apply('user', having({ headGroupSpec, workerGroupSpecs, ...newer })));

    const gatedBy = (...types) => ({
      groupName: 'big',
      scaleStrategy: { scaleGate: types.map((type) => ({ type, reason: 'Full' })) },
    });
    await apply('one', having({ workerGroupSpecs: [gatedBy('a.io/one')] }));
    const { spec } = await apply('two', having({ workerGroupSpecs: [gatedBy('a.io/two')] }));
    expect(spec).toMatchObject({
      ...newer,
      workerGroupSpecs: [group('small', 1), { ...big, ...gatedBy('a.io/one', 'a.io/two') }],
    });
  });

  test.concurrent('that was stored with two groups of one name can still be written', async () => {
    const Copy = kindOf('upgraded.example.com', 'RayCluster', 'rayclusters');
    const older = copyOfCrd(Copy.group);
    const newer = copyOfCrd(Copy.group);
    delete groupsIn(older)['x-kubernetes-list-type'];
    delete groupsIn(older)['x-kubernetes-list-map-keys'];
    await world.client.create(CustomResourceDefinition, older);
    const namespace = await world.namespace();
    const spec = { headGroupSpec, workerGroupSpecs: [group('twin', 1), group('twin', 2)] };
    const create = () =>
      world.client.create(Copy, { metadata: { generateName: 'a-', namespace }, spec });
    const { metadata } = await eventually(create);

    await world.client.patch(CustomResourceDefinition, newer.metadata, { spec: newer.spec });
    await eventually(() => expect(create()).rejects.toThrow('Duplicate value'));
    const status = { state: 'suspended' };
    await world.client.patch(Copy, metadata, { spec: { suspend: true } });
    await world.client.patch(Copy, metadata, { status }, { subresource: 'status' });
    expect(await world.read(Copy, metadata)).toMatchObject({
      spec: { ...spec, suspend: true },
      status,
    });
  });
}
