// Too slow for `npm test`: `npm run test:installs`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  packAll,
  PACKAGES,
  projectFor,
  readJson,
  root,
  run,
  SLOW,
} from '../packages/npm.fixture.js';

const LIBRARIES = PACKAGES.filter((name) => name !== 'cli');

// A type that failed to resolve would be `any`, and then the errors would not come.
const CONSUMER = `
import { crds, type JobSet } from '@headway-k8s/api';
import type { LocalClusterOptions } from '@headway-k8s/cluster';
import type { Operator, PodSpec } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { podScript } from '@headway-k8s/testing';
import { trainingOperator } from '@headway-k8s/training-operator';

export function mistakes(set: JobSet, pod: PodSpec, client: ApiClient): LocalClusterOptions {
  // @ts-expect-error
  set.spec?.replicatedJobz;
  // @ts-expect-error
  pod.containers[0].imagez;
  // @ts-expect-error
  client.getz;
  // @ts-expect-error
  podScript({ exitCode: 'one' });
  // @ts-expect-error
  (jobSetOperator || queueOperator || rayOperator || trainingOperator).namez;
  // @ts-expect-error
  return { pods: 'imagined' };
}
const operators: Operator[] = [jobSetOperator, queueOperator, rayOperator, trainingOperator];
console.log(...operators.map(({ name }) => name), crds(['jobset'])[0]?.metadata.name);
`;

test(
  'every packed library compiles and loads for a consumer who installs its peers',
  async () => {
    const tarballs = await packAll();
    const project = projectFor(tarballs, LIBRARIES);
    const peers = LIBRARIES.flatMap((name) =>
      Object.entries(readJson(root, 'packages', name, 'package.json').peerDependencies ?? {}),
    ).filter(([name]) => !name.startsWith('@headway-k8s/'));
    const specs = [
      ...LIBRARIES.map((name) => tarballs[name].path),
      ...peers.map(([name, range]) => `${name}@${range}`),
    ];
    await run(project, [
      'npm',
      'install',
      '--ignore-scripts',
      ...specs,
      'typescript@6',
      '@types/node@20',
    ]);

    writeFileSync(join(project, 'consumer.mts'), CONSUMER);
    await run(project, [
      'npx',
      'tsc',
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2023',
      '--types',
      'node',
      'consumer.mts',
    ]);
    expect(await run(project, [process.execPath, 'consumer.mjs'])).toBe(
      'jobset queue ray training jobsets.jobset.x-k8s.io\n',
    );
  },
  SLOW,
);
