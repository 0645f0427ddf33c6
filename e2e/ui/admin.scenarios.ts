import { JobSet } from '@headway-k8s/api';
import { Job } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';

export function adminScenarios(demo) {
  test('Jobs has every kind, each with its wait in plain words', async () => {
    const tab = await demo.open();
    const rows = {
      segmenter: ['JobSet', 'Waiting', 'Image pull failed'],
      'chat-finetune': ['PyTorchJob', 'Waiting', 'secret "hub-token" not found'],
      'video-captions': ['Waiting', 'Pod unschedulable'],
      'reward-model': ['Queued', '1st in line'],
      'ablation-sweep': ['Queued', 'Preempted', '2nd in line', 'low'],
      'diffusion-xl': ['Queued', 'Exceeds max quota', '64'],
      'resample-audio': ['LocalQueue speach does not exist'],
      transcribe: ['RayJob', 'Running'],
      'clip-finetune': ['TrainJob', 'Running'],
    };
    for (const [name, texts] of Object.entries(rows)) await tab.shows(texts, tab.row(name));
    expect(tab.address).toBe('/jobs?namespace=*');
    await tab.auditBothWays('jobs');
  });

  test('the keyboard searches, filters, sorts and opens, and the URL keeps it all', async () => {
    const tab = await demo.visit('/jobs?namespace=*');
    const { keyboard } = tab.page;
    const lists = (...names) =>
      eventually(async () => expect(await tab.listedJobs()).toEqual(names));
    await tab.role('searchbox').waitFor();
    await keyboard.type('/LANGUAGE pytorch');
    await lists('chat-finetune', 'reward-model');
    await tab.role('button', 'GPUs').press('Enter');
    await lists('reward-model', 'chat-finetune');
    await tab.page.reload();
    await lists('reward-model', 'chat-finetune');
    await tab.role('button', /^Waiting/).press('Space');
    await lists('chat-finetune');
    expect(tab.address).toBe('/jobs?namespace=*&search=LANGUAGE+pytorch&sort=-gpus&state=Waiting');

    await tab.role('button', 'Age').focus();
    await keyboard.press('Tab');
    await keyboard.press('Enter');
    await tab.role('heading', 'chat-finetune').waitFor();
    await tab.page.locator('main:focus').waitFor();
    await tab.page.goBack();
    await tab.role('combobox', 'Kind').selectOption('RayJob');
    await tab.shows('No job matches');
    await tab.audit('jobs-no-match');
    await tab.role('button', 'Clear the filters').click();
    await tab.role('combobox', 'Queue').selectOption('speach');
    await lists('resample-audio');
  });

  test('the list is loading, then empty, and then follows a job as it comes and goes', async () => {
    const tab = await demo.visit('/jobs?namespace=speech');
    await tab.role('table', 'Jobs').waitFor();
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await tab.page.route(
      '**/api/jobs?namespace=default',
      (route) => held.then(() => route.continue()),
      { times: 1 },
    );
    await tab.role('combobox', 'Namespace').selectOption('default');
    await tab.shows('Loading', tab.role('status'));
    await tab.audit('loading');
    release();
    await tab.shows('No jobs in default');
    await tab.audit('jobs-empty');

    const metadata = {
      namespace: 'default',
      name: 'new.one',
      labels: { 'kueue.x-k8s.io/queue-name': 'none' },
    };
    const template = {
      spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox' }] },
    };
    await demo.client.create(Job, { metadata, spec: { template } });
    await tab.shows('Queued', tab.row('new.one'));
    await demo.client.delete(Job, metadata);
    await tab.shows('No jobs in default');
    await tab.go('/jobs/default/job/new.one');
    await tab.shows(['Not found', 'There is no Job "new.one" in namespace default.']);
    await tab.audit('job-not-found');
    await tab.go('/usage?namespace=default');
    await tab.shows('No GPU-hours in this period');
    await tab.audit('usage-empty');
  });

  test('a job leads with its cause and the next step, and has its parts below', async () => {
    const tab = await demo.visit('/jobs/vision/pytorchjob/depth-estimator');
    await tab.shows(['OOM killed', 'Loading 212 shards', 'Raise its memory request']);
    await tab.shows(/Created.*Queued.*Admitted.*Started.*Restarted/, tab.role('list', 'Timeline'));
    await tab.shows('Stalled', tab.role('list', 'Timeline'));
    await tab.auditBothWays('job');

    await tab.role('link', 'Pods').click();
    await tab.shows(/node-\d+/, tab.row('depth-estimator-master-0'));
    await tab.audit('job-pods');
    await tab.role('link', 'depth-estimator-master-0').click();
    await tab.role('combobox', 'Run').selectOption('Previous');
    await tab.shows('Loading 212 shards into memory', tab.role('region', 'Log'));
    expect(tab.address).toBe(
      '/jobs/vision/pytorchjob/depth-estimator/logs?pod=depth-estimator-master-0&run=previous',
    );
    await tab.audit('job-logs');
    await tab.role('link', 'Events').click();
    await tab.shows(
      ['Admitted by ClusterQueue vision', 'Back-off restarting'],
      tab.role('region', 'Events'),
    );
    await tab.audit('job-events');
    await tab.role('link', 'YAML').click();
    const { kind, metadata } = parse(await tab.role('region', 'YAML').textContent());
    expect([kind, metadata.name, metadata.managedFields]).toEqual([
      'PyTorchJob',
      'depth-estimator',
      undefined,
    ]);
    await tab.audit('job-yaml');

    await tab.page.goto(`${tab.origin}/jobs/language/job/evaluate`);
    await tab.shows(["FileNotFoundError: '/checkpoints/step-4000'", 'Next step']);
    await tab.shows(/Started.*Failed/, tab.role('list', 'Timeline'));
    await tab.audit('job-failed');
    await tab.go('/jobs/vision/jobset/segmenter/logs');
    await tab.shows(['It has no log yet', 'manifest unknown']);
    await tab.audit('job-no-log');
  });

  test('a job is suspended only once that is confirmed, and resumes', async () => {
    const tab = await demo.open();
    const isSuspended = async () =>
      (await demo.client.get(JobSet, { namespace: 'speech', name: 'vocoder' })).spec.suspend;
    const writes = [];
    tab.page.on(
      'request',
      (request) => request.method() === 'POST' && writes.push(new URL(request.url()).pathname),
    );
    await tab.go('/jobs/speech/jobset/vocoder');
    await tab.shows('nothing is known to be wrong');
    await tab.role('button', 'Suspend').press('Enter');
    await tab.shows('work since its last checkpoint is lost', tab.role('dialog'));
    await tab.audit('job-confirm');
    // Cancel has the focus, so a second Enter does no harm.
    await tab.page.keyboard.press('Enter');
    await tab.role('button', 'Suspend').click();
    await tab.role('dialog').getByRole('button', { name: 'Suspend' }).click();
    await eventually(async () => expect(await isSuspended()).toBe(true), 90_000);
    await tab.role('button', 'Resume').click();
    await eventually(async () => expect(await isSuspended()).toBe(false), 90_000);
    await tab.shows(/Suspended.*Resumed/, tab.role('list', 'Timeline'));
    expect(writes).toEqual(['/api/job/suspend', '/api/job/resume']);
  });

  test('Queues has the tree of cohorts, with usage, borrowing and the line', async () => {
    const tab = await demo.visit('/queues?namespace=*');
    const research = tab
      .role('region', 'Cohort lab')
      .getByRole('region', { name: 'Cohort research' });
    const language = research.getByRole('article', { name: 'ClusterQueue language' });
    await tab.shows(['40 of 48', /1streward-model.*2ndablation-sweep/], language);
    await tab.shows(
      ['34 of 24', 'It borrows 10, and may borrow 16.'],
      tab.role('article', 'ClusterQueue speech'),
    );
    await tab.auditBothWays('queues');
  });

  test('Nodes is a map of racks, with what is used, free and suspect', async () => {
    const tab = await demo.open();
    await tab.role('link', 'Nodes').click();
    await tab.shows(
      ['node-13', /node-16\s*cordoned/, 'of 32 GPUs free'],
      tab.role('article', 'Rack r4'),
    );
    const suspect = tab.role('link', /Suspect$/);
    await suspect.waitFor();
    await tab.auditBothWays('nodes');
    await suspect.press('Enter');
    await tab.shows(
      [
        'It still takes new Pods',
        'GPU 3 has an uncorrectable ECC error',
        'Job vision/distill failed here',
      ],
      tab.role('dialog'),
    );
    expect(tab.address).toMatch(/^\/nodes\?node=node-\d+$/);
    await tab.auditBothWays('node');
    await tab.page.keyboard.press('Escape');
    await tab.page.waitForURL(/\/nodes$/);
  });

  test('GPU-hours are shown by team and by cause of loss', async () => {
    const tab = await demo.visit('/usage?namespace=*');
    await tab.shows(['language', 'speech', 'vision'], tab.role('region', 'By Namespace'));
    await tab.shows('Image pull failed', tab.role('region', 'By cause of loss'));
    await tab.auditBothWays('usage');
    await tab.role('combobox', 'By').selectOption('Flavor');
    await tab.shows('h100', tab.role('region', 'By Flavor'));
    expect(tab.address).toBe('/usage?namespace=*&by=flavor');
  });
}
