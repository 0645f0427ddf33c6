// Runs upstream's own test programs against a world, and reads what each of their tests came to.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { World } from '../harness/world.js';

export interface Result {
  readonly name: string;
  readonly outcome: 'passed' | 'failed' | 'skipped';
}

async function run({ cluster }: World, log: string, [command, ...args]: string[], more = {}) {
  const { kubeconfig, kubectl, privateDirectory, stateDirectory } = cluster;
  const PATH = [dirname(kubectl), process.env.PATH].join(delimiter);
  const env = { PATH, KUBECONFIG: kubeconfig, TMPDIR: privateDirectory, ...more };
  const program = cluster.spawn(command, args, { env });
  const output = (await Promise.all([program.stdout, program.stderr].map(text))).join('');
  await program.exited;
  writeFileSync(join(stateDirectory, 'logs', `suite-${log}.log`), output);
  return output;
}

/** Specs that `labels` or `skip` leaves out are not counted. */
export async function runGinkgo(
  world: World,
  binary: string,
  { labels = '', skip = '', env = {} } = {},
) {
  const report = join(world.cluster.privateDirectory, 'report.json');
  const flags = [
    `json-report=${report}`,
    `label-filter=${labels}`,
    ...(skip ? [`skip=${skip}`] : []),
    'no-color',
    'v',
    'timeout=20m',
  ];
  await run(world, basename(binary), [binary, ...flags.map((flag) => `-ginkgo.${flag}`)], env);
  const [{ SpecReports }] = JSON.parse(readFileSync(report, 'utf8'));
  return SpecReports.filter(
    ({ LeafNodeType, State }) => LeafNodeType === 'It' && State !== 'skipped',
  ).map(({ ContainerHierarchyTexts, LeafNodeText, State }): Result => ({
    name: [...ContainerHierarchyTexts, LeafNodeText].join(' / '),
    outcome: State === 'passed' ? 'passed' : 'failed',
  }));
}

/** Ginkgo v1 has only a JUnit report. The specs that `skip` leaves out are counted. */
export async function runGinkgoV1(world: World, binary: string, { skip, env }) {
  const report = join(world.cluster.privateDirectory, 'report.xml');
  const flags = [`reportFile=${report}`, `skip=${skip}`, 'noColor', 'v'];
  await run(world, basename(binary), [binary, ...flags.map((flag) => `-ginkgo.${flag}`)], env);
  const cases = readFileSync(report, 'utf8').matchAll(
    /<testcase name="([^"]*)"[^>]*>\s*<(\/?\w+)/g,
  );
  const outcomes = { '/testcase': 'passed', skipped: 'skipped' };
  return [...cases].map(([, name, next]): Result => ({
    name,
    outcome: outcomes[next] ?? 'failed',
  }));
}

/** Each top-level test has a namespace of its own, so they run side by side. Subtests are counted. */
export async function runGoTests(world: World, binary: string, leftOut: string[] = [], env = {}) {
  const outcomes = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };
  const listed = await run(world, `${basename(binary)}-list`, [binary, '-test.list=^Test']);
  const results = listed.match(/^Test\w+$/gm).map(async (test): Promise<Result[]> => {
    if (leftOut.includes(test)) return [{ name: test, outcome: 'skipped' }];
    const flags = ['-test.v', `-test.run=^${test}$`, '-test.timeout=20m'];
    // A test finds its `testdata` beside the binary.
    const output = await run(world, test, ['env', '-C', dirname(binary), binary, ...flags], env);
    const all = [...output.matchAll(/^\s*--- (PASS|FAIL|SKIP): (\S+)/gm)].map(
      ([, outcome, name]) => ({ name, outcome: outcomes[outcome] }),
    );
    const leaves = all.filter(
      ({ name }) => !all.some((other) => other.name.startsWith(`${name}/`)),
    );
    const hasFailed = !/^PASS$/m.test(output);
    const isExplained = !hasFailed || leaves.some(({ outcome }) => outcome === 'failed');
    return isExplained ? leaves : [...leaves, { name: test, outcome: 'failed' }];
  });
  return (await Promise.all(results)).flat();
}

export async function runPytest(world: World, project: string, folder: string) {
  const args = ['-v', '-p', 'no:cacheprovider', `--rootdir=${project}`, join(project, folder)];
  const output = await run(world, 'pytest', ['pytest', ...args], { PYTHONPATH: project });
  const outcomes = { PASSED: 'passed', SKIPPED: 'skipped', FAILED: 'failed', ERROR: 'failed' };
  return [...output.matchAll(/^\S*?(\w+\.py::\w+) (PASSED|SKIPPED|FAILED|ERROR)/gm)].map(
    ([, name, outcome]): Result => ({ name, outcome: outcomes[outcome] }),
  );
}
