import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import type { World } from '../../e2e/harness/world.js';
import { Peer, peerCrds } from '../../e2e/peers/index.js';
import { operatorFor } from '../../e2e/peers/release.js';
import type { Stage, Suite } from './suite.js';

/** Starts a cluster with one maker's operator and CRDs. */
export type Side = (world: World, suite: Suite) => Promise<Stage['reconfigure']>;

export const upstream: Side = async (world, suite) => {
  const { name, beside = [], nodes, crds: others = [], peer: options } = suite;
  const definitions = [...(await peerCrds(name)), ...crds(beside), ...others];
  await world.start({ operators: [...beside], crds: definitions, nodes });
  const peer = await Peer.install(world, name, options);
  await peer.start();
  return async (configuration) => {
    await peer.stop();
    await peer.start({ configuration });
  };
};

export const headway: Side = async (world, suite) => {
  const { name, beside = [], nodes, crds: others = [], flags } = suite;
  const operator = operatorFor(name);
  const operators = [operator, ...beside];
  const definitions = [...crds(operators), ...others];
  await world.start({ operators, args: { [operator]: flags }, crds: definitions, nodes });
  return async (configuration) => {
    const file = join(world.cluster.privateDirectory, 'configuration.json');
    await writeFile(file, JSON.stringify(configuration));
    await world.operator(operator).restart([`--config=${file}`]);
  };
};
