import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { eventually } from '@headway-k8s/testing';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { headway } from '../cli/headway.fixture.js';
import { linkOf } from './demo.fixture.js';

/** A way to the API server that can be cut. */
async function relayTo(server: string) {
  const { hostname, port } = new URL(server);
  const sockets = new Set();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => undefined));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return {
    server: `https://127.0.0.1:${relay.address().port}`,
    connections: () => [...sockets].filter((socket) => !socket.destroyed).length / 2,
    close() {
      // A server's `close` leaves its connections open, and they would keep the process alive.
      this.cut(true);
      relay.close();
    },
    cut(is: boolean) {
      isCut = is;
      if (is) for (const socket of sockets) socket.destroy();
    },
  };
}

async function expectAllRead(tab) {
  expect(await tab.role('main').innerText()).not.toContain('could not be read');
}

export function researcherScenarios(demo) {
  let relay, ui, link;
  beforeAll(async () => {
    relay = await relayTo(demo.cluster.server);
    ui = headway(['ui', '--kubeconfig', demo.usersKubeconfig({ server: relay.server })]);
    link = await linkOf(ui);
  });
  afterAll(() => relay.close());

  test('they see their jobs, their place in line, their quota and their GPU-hours', async () => {
    const tab = await demo.open(link);
    await tab.shows('1st in line', tab.row('reward-model'));
    expect(tab.address).toBe('/jobs?namespace=language');
    expect((await tab.listedJobs()).sort()).toEqual([
      'ablation-sweep',
      'chat-finetune',
      'evaluate',
      'pretrain-7b',
      'reward-model',
    ]);
    await expectAllRead(tab);
    await tab.audit('user-jobs');
    const whileWatching = relay.connections();
    await tab.go('/nowhere');
    // Each kind of job has a watch, which must end when the list is left.
    await eventually(() => expect(relay.connections()).toBeLessThan(whileWatching - 10), 90_000);
    await tab.page.goBack();

    await tab.role('link', 'ablation-sweep').click();
    await tab.shows(['Next step', /Place in line\s*2nd/]);
    await tab.shows(/Admitted.*Preempted/, tab.role('list', 'Timeline'));
    await expectAllRead(tab);
    await tab.audit('user-job');
    await tab.role('link', 'Pods').click();
    await tab.shows('It has no Pods');
    await tab.go('/jobs/language/jobset/pretrain-7b/logs');
    await tab.shows('step 600 | loss', tab.role('region', 'Log'));

    await tab.role('link', 'Queues').click();
    await tab.shows(['40 of 48', /1streward-model/], tab.role('article', 'ClusterQueue language'));
    await expectAllRead(tab);
    await tab.audit('user-queues');
    await tab.role('link', 'GPU-hours').click();
    await tab.shows('language', tab.role('region', 'By Namespace'));
    expect(await tab.role('main').innerText()).not.toContain('vision');
  }, 300_000);

  test('they suspend and resume a job, and an open list shows the line move', async () => {
    const list = await demo.visit('/jobs?namespace=language');
    await list.shows('2nd in line', list.row('ablation-sweep'));
    const tab = await demo.visit('/jobs/language/pytorchjob/reward-model', link);
    await tab.role('button', 'Suspend').click();
    await tab.role('dialog').getByRole('button', { name: 'Suspend' }).click();
    await list.shows('Suspended', list.row('reward-model'));
    await list.shows('1st in line', list.row('ablation-sweep'));
    await tab.role('button', 'Resume').click();
    await list.shows('1st in line', list.row('reward-model'));
    await list.shows('2nd in line', list.row('ablation-sweep'));
  }, 300_000);

  test('what they may not see says so', async () => {
    const tab = await demo.visit('/jobs', link);
    await tab.role('textbox', 'Namespace').fill('vision');
    await tab.page.keyboard.press('Enter');
    await tab.shows(['You may not see this', 'in vision: forbidden'], tab.role('alert'));
    await tab.auditBothWays('forbidden');
    for (const [path, advice] of [
      ['/nodes', 'list Nodes'],
      ['/usage?namespace=vision', 'list Workloads'],
      ['/jobs/vision/jobset/segmenter/yaml', 'read jobs in vision'],
    ]) {
      await tab.go(path);
      await tab.shows(['You may not see this', advice], tab.role('alert'));
    }
  });

  test('in an outage the page keeps what it knew, says so, and recovers by itself', async () => {
    const tab = await demo.visit('/jobs?namespace=language', link);
    await tab.shows('Live');
    relay.cut(true);
    await tab.shows(['Disconnected', 'Cannot reach the cluster'], tab.role('alert'));
    expect(await tab.listedJobs()).toContain('reward-model');
    await tab.audit('disconnected');
    await tab.role('link', 'Nodes').click();
    await tab.role('heading', 'Disconnected').waitFor();
    await tab.audit('disconnected-at-first');
    await tab.page.goBack();
    relay.cut(false);
    await tab.shows('Live');

    ui.child.kill('SIGINT');
    expect(await ui.ended).toMatchObject({ code: 0, stdout: `${link}\n` });
    await tab.shows('The server of this page does not answer', tab.role('alert'));
    await tab.page.close();
  });
}
