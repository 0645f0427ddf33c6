import { once } from 'node:events';
import { createServer } from 'node:http';
import { Job } from '@headway-k8s/core';
import { PyTorchJob } from '@headway-k8s/api';
import { expect, test } from '@jest/globals';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const RESUME = '/api/job/resume?namespace=speech&kind=pytorchjob&name=wake-word';

export function safetyScenarios(demo) {
  const isStillSuspended = async () =>
    (await demo.client.get(PyTorchJob, { namespace: 'speech', name: 'wake-word' })).spec.runPolicy
      .suspend;

  test('text from the cluster stays text', async () => {
    const annotations = {
      'simulate.headway.dev/log': `10%\r\u001b[31m${MARKUP}\u001b[0m`,
      'simulate.headway.dev/run-for': '0s',
      'simulate.headway.dev/exit-code': '1',
    };
    const wait = { reason: 'Odd', message: MARKUP, since: new Date().toISOString() };
    const spec = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox' }] };
    await demo.client.create(Job, {
      metadata: {
        namespace: 'kube-public',
        name: 'markup',
        annotations: { 'waiting.headway.dev/other': JSON.stringify(wait) },
      },
      spec: { backoffLimit: 0, template: { metadata: { annotations }, spec } },
    });
    const tab = await demo.open();
    await tab.go('/jobs/kube-public/job/markup/logs');
    await tab.shows('bold', tab.role('region', 'Log'));
    expect(await tab.role('region', 'Log').textContent()).toBe(MARKUP);
    await tab.role('link', 'YAML').click();
    await tab.shows('<b>bold</b>', tab.role('region', 'YAML'));
    expect(await tab.page.locator('main :is(img, b)').count()).toBe(0);

    const makeMarkup = tab.page.evaluate(
      (text) => (globalThis.document.body.innerHTML = text),
      MARKUP,
    );
    await expect(makeMarkup).rejects.toThrow('TrustedHTML');
    tab.complaints.length = 0;
  });

  test('without the key, as for another local user, nothing can be read or changed', async () => {
    const { origin } = new URL(demo.link);
    const tab = await demo.open(`${origin}/jobs`);
    await tab.shows(['You are not signed in', 'Open the whole link']);
    await tab.audit('signed-out');
    for (const headers of [{}, { 'X-Headway-Key': '' }, { 'X-Headway-Key': 'x'.repeat(32) }]) {
      expect((await fetch(`${origin}/api/jobs`, { headers })).status).toBe(401);
      expect((await fetch(origin + RESUME, { method: 'POST', headers })).status).toBe(401);
    }
    expect(await isStillSuspended()).toBe(true);

    await tab.page.goto(`${origin}/jobs${new URL(demo.link).hash}`);
    await tab.role('table', 'Jobs').waitFor();
    expect(tab.address).toBe('/jobs');
    expect(await tab.page.context().cookies()).toEqual([]);
    await tab.page.close();
  });

  test('another site can neither read, act nor frame it, even if it knew the key', async () => {
    const site = createServer((_, response) => response.end('another site'));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    const { origin } = new URL(demo.link);
    const page = await demo.browser.newPage();
    await page.goto(`http://127.0.0.1:${site.address().port}`);
    const outcomes = await page.evaluate(
      async ([url, key]) => {
        const attempts = [{ headers: { 'X-Headway-Key': key } }, { mode: 'no-cors' }, {}];
        const sent = attempts.map((init) => fetch(url, { method: 'POST', ...init }));
        return (await Promise.allSettled(sent)).map(({ status }) => status);
      },
      [origin + RESUME, demo.link.split('#key=')[1]],
    );
    site.close().closeAllConnections();
    expect(outcomes).toEqual(['rejected', 'rejected', 'rejected']);
    expect(await isStillSuspended()).toBe(true);
    expect((await fetch(origin)).headers.get('Content-Security-Policy')).toContain(
      "frame-ancestors 'none'",
    );
    await page.close();
  });

  test.each([
    ['/api/job/yaml?namespace=default&kind=secret&name=a', 404, 'not a kind of job'],
    ['/api/job/yaml?namespace=default&kind=job&name=..%2Fsecrets%2Fa', 404, 'there is no Job'],
    ['/api/jobs?namespace=..%2Fsecrets', 400, 'not the name of a namespace'],
    ['/api/usage?by=namespace&days=1e9', 400, 'from 1 to 99 days'],
    [RESUME, 404, 'There is no GET'],
    ['/assets/..%2F..%2Fbin%2Fheadway.js', 404, 'Not Found'],
  ])('GET %s is refused', async (path, status, words) => {
    const headers = { 'X-Headway-Key': demo.link.split('#key=')[1] };
    const response = await fetch(new URL(path, demo.link), { headers });
    expect([response.status, await response.text()]).toEqual([
      status,
      expect.stringContaining(words),
    ]);
  });
}
