import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runPytest } from './run.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({ operators: ['training'], simulatedRunFor: '3s' });

test("the Kubeflow Python SDK's own suite", async () => {
  const results = await runPytest(world, peerFile('suites/training'), 'test/e2e');
  expectAsDocumented("The Kubeflow SDK's", results, [/with_gang_scheduling/]);
}, 1_500_000);
