import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from '@jest/globals';
import { emptyFolder } from '../packages/npm.fixture.js';
import { Tab } from '../ui/browser.fixture.js';
import { launch } from '../ui/chromium.js';

/** Opens the page of an installed `headway`, in a cluster where `kube-system` has no jobs. */
export async function expectWorkingPage(headway: string, kubeconfig: string) {
  const ui = spawn(headway, ['ui', '-n', 'kube-system', '--kubeconfig', kubeconfig], {
    cwd: emptyFolder(),
  });
  const printed = once(ui.stdout, 'data');
  const browser = await launch();
  try {
    const tab = await Tab.open(browser, String(await printed).trim());
    const views = {
      Jobs: 'No jobs in kube-system',
      Queues: /No queues yet|ClusterQueue/,
      Nodes: 'node-1',
      'GPU-hours': 'No GPU-hours',
    };
    for (const [view, words] of Object.entries(views)) {
      await tab.role('link', view).click();
      await tab.shows(words);
    }
    expect(tab.complaints).toEqual([]);
  } finally {
    ui.kill();
    await browser.close();
  }
}
