import { execFileSync } from 'node:child_process';
import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runGinkgo } from './run.js';
import { addEmptyDeployment } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({ operators: ['jobset'], pods: 'process', simulatedRunFor: undefined });

test("JobSet's own suite", async () => {
  // Its Pods would try for ten minutes without this program.
  execFileSync('ping', ['-V']);
  await addEmptyDeployment(world, 'jobset-system', 'jobset-controller-manager');
  expectAsDocumented("JobSet's", await runGinkgo(world, peerFile('suites/jobset')));
}, 1_500_000);
