import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runGinkgoV1 } from './run.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({ operators: ['training'], flags: WITH_POLICIES });

const EDIT_THE_DEPLOYMENT = [/scheduler-plugins/, /volcano/, /custom cluster-domain/];
const RACES_THE_FIRST_STATUS = /suspended on creation/;
const LEFT_OUT = [...EDIT_THE_DEPLOYMENT, RACES_THE_FIRST_STATUS];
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
  const skip = LEFT_OUT.map(({ source }) => source).join('|');
  const results = await runGinkgoV1(world, peerFile('suites/mpi'), { skip, env });
  expectAsDocumented("The MPI operator's", results, LEFT_OUT);
}, 1_500_000);
