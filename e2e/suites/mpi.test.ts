import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runGinkgo } from './run.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({ operators: ['training'], flags: WITH_POLICIES });

const IS_LAUNCHER = 'c.name == "launcher"';
const IS_OPEN_MPI_AS_ROOT = 'c.image.endsWith("openmpi") && !has(c.securityContext)';

test("the MPI operator's own suite", async () => {
  // Open MPI refuses to run as root without its flag.
  await scriptNewPods(world, {
    [IS_LAUNCHER]: { runFor: '3s' },
    [`${IS_LAUNCHER} && ${IS_OPEN_MPI_AS_ROOT} && !("--allow-run-as-root" in c.command)`]: {
      exitCode: 1,
    },
  });
  const existing = ['CLUSTER', 'OPERATOR', 'SCHEDULER_PLUGINS', 'VOLCANO_SCHEDULER'];
  const env = Object.fromEntries(existing.map((name) => [`USE_EXISTING_${name}`, 'true']));
  const results = await runGinkgo(world, peerFile('suites/mpi'), { env });
  expectAsDocumented("The MPI operator's", results, [/scheduler-plugins/, /volcano/]);
}, 1_500_000);
