import { crds } from '@headway-k8s/api';
import { beforeAll, expect, test } from '@jest/globals';
import { shippedOperator, useWorld } from '../harness/index.js';
import { jobFileFor } from './jobs.fixture.js';
import { expectWorkingPage } from './page.fixture.js';
import {
  binIn,
  installAlone,
  installedIn,
  loadTestcontainersIn,
  OPERATORS,
  run,
  SLOW,
} from '../packages/npm.fixture.js';

export function programScenarios(tarballs) {
  const world = useWorld({ crds: crds() });
  let cli;
  beforeAll(async () => {
    cli = await installAlone(tarballs, 'cli');
  }, SLOW);

  test.each(OPERATORS)('the %s operator installs alone, and runs a job', async (name) => {
    const folder = await installAlone(tarballs, `${name}-operator`);
    expect(installedIn(folder)).toEqual([`@headway-k8s/${name}-operator`]);

    const script = binIn(folder, `headway-${name}-operator`);
    const operator = await world.install({ ...shippedOperator(name), script });
    await operator.start();
    const args = ['run', '--kubeconfig', world.cluster.kubeconfig, jobFileFor(name)];
    expect(await run(cli, [binIn(cli, 'headway'), ...args])).toContain('1 of 1 job succeeded');
  });

  test('the CLI needs no other package of ours, even to start a cluster', async () => {
    const ours = installedIn(cli).filter((name) => name.startsWith('@headway-k8s/'));
    expect(ours).toEqual(['@headway-k8s/cli']);
    const args = ['run', '--pods=simulated', jobFileFor('jobset')];
    expect(await run(cli, [binIn(cli, 'kubectl-headway'), ...args])).toContain(
      '1 of 1 job succeeded',
    );
  });

  test('the CLI serves its web page, which draws each view', async () => {
    await expectWorkingPage(binIn(cli, 'headway'), world.cluster.kubeconfig);
  });

  test('the CLI can load the libraries that its bundle leaves out', async () => {
    const beside = `${cli}/node_modules/@headway-k8s/cli/dist/bin`;
    expect(await loadTestcontainersIn(beside)).toBe('function function\n');
  });
}
