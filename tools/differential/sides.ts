import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import type { World } from '../../e2e/harness/world.js';
import { Peer, peerCrds } from '../../e2e/peers/index.js';
import type { Stage, Suite } from './suite.js';

/** Starts a cluster with one maker's operator and CRDs. */
export type Side = (world: World, suite: Suite) => Promise<Stage['reconfigure']>;

export const upstream: Side = async (world, { name, beside = [], nodes, peer: options }) => {
  const definitions = [...(await peerCrds(name)), ...crds(beside)];
  await world.start({ operators: [...beside], crds: definitions, nodes });
  const peer = await Peer.install(world, name, options);
  await peer.start();
  return async (configuration) => {
    await peer.stop();
    await peer.start({ configuration });
  };
};

export const headway: Side = async (world, { name, beside = [], nodes, flags }) => {
  await world.start({ operators: [name, ...beside], args: { [name]: flags }, nodes });
  return async (configuration) => {
    const file = join(world.cluster.privateDirectory, 'configuration.json');
    await writeFile(file, JSON.stringify(configuration));
    await world.operator(name).restart([`--config=${file}`]);
  };
};
