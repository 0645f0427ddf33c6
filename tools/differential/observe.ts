import { join } from 'node:path';
import { Namespace, ServiceAccount } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { patiently } from '../conformance/ray/submit.js';
import { read } from '../conformance/run.js';
import { World } from '../../e2e/harness/world.js';
import { startMirror } from './mirror.js';
import type { Side } from './sides.js';
import { kindsOf, type Suite } from './suite.js';

export interface Observation {
  /** The sample's objects at each moment of its script. */
  readonly moments: Record<string, object[]>;
  readonly notes: Record<string, unknown>;
  /** Why the script did not reach its end. */
  failure?: string;
}

const CHILDREN = [
  ...kindsOf('v1', 'Pod', 'Service', 'ConfigMap', 'Secret', 'ServiceAccount'),
  ...kindsOf('v1', 'PersistentVolumeClaim'),
  ...kindsOf('batch/v1', 'Job'),
  ...kindsOf('autoscaling/v2', 'HorizontalPodAutoscaler'),
  ...kindsOf('rbac.authorization.k8s.io/v1', 'Role', 'RoleBinding'),
  ...kindsOf('networking.k8s.io/v1', 'Ingress', 'NetworkPolicy'),
];

const belongsTo =
  (namespace: string) =>
  ({ metadata }) =>
    metadata.namespace === namespace || metadata.name.endsWith(namespace);

/** All go to their next moment together, so that one wait for rest serves them all. */
async function playInStep(plays, mirror) {
  for (let playing = plays; playing.length > 0;) {
    const steps = playing.map(async (play) => {
      try {
        return { ...play, moment: (await play.script.next()).value };
      } catch (error) {
        play.observation.failure = messageOf(error);
        return { ...play, moment: 'failed' };
      }
    });
    playing = (await Promise.all(steps)).filter(({ moment }) => moment);
    const objects = playing.length > 0 ? await mirror.atRest() : [];
    for (const { observation, moment, namespace } of playing)
      observation.moments[moment] = objects.filter(belongsTo(namespace));
  }
}

/** Plays a suite's samples on one side, each in its own namespace of one cluster. */
export async function observe(suite: Suite, side: Side, folder: string) {
  const world = new World();
  const readSample = (file: string) => read(join(folder, file));
  let mirror;
  try {
    const reconfigure = await side(world, suite);
    const prepare = async ([file, script], index: number) => {
      const namespace = `sample-${String(index).padStart(2, '0')}`;
      await world.client.create(Namespace, { metadata: { name: namespace } });
      await patiently(() => world.read(ServiceAccount, { namespace, name: 'default' }));
      const observation: Observation = { moments: {}, notes: {} };
      const note = (subject: string, value: unknown) => (observation.notes[subject] = value);
      const stage = { world, namespace, readSample, reconfigure, note };
      return { file, namespace, observation, script: script(stage, await readSample(file)) };
    };
    const plays = await Promise.all(Object.entries(suite.scripts).map(prepare));
    mirror = await startMirror(world.client, [...CHILDREN, ...suite.kinds]);
    const alone = plays.filter(({ file }) => suite.alone?.includes(file));
    const together = plays.filter((play) => !alone.includes(play));
    for (const group of [together, ...alone.map((play) => [play])]) await playInStep(group, mirror);
    return Object.fromEntries(plays.map(({ file, observation }) => [file, observation]));
  } finally {
    mirror?.stop();
    await world.stop();
  }
}
