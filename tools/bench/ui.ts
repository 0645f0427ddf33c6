// What each step in the list of jobs costs the browser, among 10,000 jobs on a real API server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { crds, PyTorchJob } from '@headway-k8s/api';
import { CLI_BUNDLE } from '../../e2e/harness/cli-source.js';
import { World } from '../../e2e/harness/world.js';
import { launch } from '../../e2e/ui/chromium.js';

const JOBS = 10_000;
const WRITERS = 16;

/** Every third job waits. */
async function addJob({ client }: World, namespace: string, index: number) {
  const resources = { limits: { 'nvidia.com/gpu': 1 + (index % 8) } };
  const template = { spec: { containers: [{ name: 'pytorch', image: 'trainer', resources }] } };
  const { metadata } = await client.create(PyTorchJob, {
    metadata: { namespace, name: `sweep-${index}`, labels: { model: `m${index % 50}` } },
    spec: { pytorchReplicaSpecs: { Master: { template } } },
  });
  if (index % 3 !== 0) return;
  const wait = {
    uid: metadata.uid,
    reason: 'ImagePullFailed',
    message: `Pod sweep-${index}-master-0 cannot pull registry.example.com/sweep:v${index} (ImagePullBackOff): manifest unknown.`,
    since: metadata.creationTimestamp,
  };
  const annotations = { 'waiting.headway.dev/training': JSON.stringify(wait) };
  await client.patch(PyTorchJob, metadata, { metadata: { annotations } });
}

async function measure(page, world: World, namespace: string) {
  // The main thread's own time, which other work on the machine does not stretch.
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () =>
    1000 *
    (await devTools.send('Performance.getMetrics')).metrics.find(
      ({ name }) => name === 'TaskDuration',
    ).value;
  const report = async (
    title: string,
    count: number,
    step: (index: number) => Promise<unknown>,
  ) => {
    const times = [];
    for (let index = 0; index < count; index++) {
      const before = await busyMs();
      await step(index);
      await page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
      times.push((await busyMs()) - before);
    }
    times.sort((a, b) => a - b);
    const median = times[count >> 1];
    console.log(
      `${title.padEnd(28)} median ${median.toFixed(0)} ms, worst ${times.at(-1).toFixed(0)} ms, of ${count}`,
    );
  };
  const click = (selector: string) =>
    page.evaluate(`document.querySelector('${selector}').click()`);

  await report('Scroll by two rows', 100, () => page.evaluate('scrollBy(0, 120)'));
  await report('Jump to other rows', 40, (index) =>
    page.evaluate(`scrollTo(0, ${index * 13_000})`),
  );
  await page.evaluate('scrollTo(0, 0)');
  await page.focus('[type=search]');
  const typed = [...'pull sweep-123'];
  const keys = [...typed, ...typed.map(() => 'Backspace')];
  await report('Type a key in the search', keys.length, (index) =>
    page.keyboard.press(keys[index]),
  );
  await report('Filter by state', 10, () => click('.chips .warn'));
  await report('Sort', 12, (index) => click(`th.${['name', 'gpus', 'age'][index % 3]} button`));
  await report('Show a new job', 10, async (index) => {
    await addJob(world, namespace, JOBS + index);
    await page.waitForSelector(`table[aria-rowcount="${JOBS + index + 2}"]`);
  });
}

export async function run() {
  const world = new World();
  let ui, browser;
  try {
    await world.start({ crds: crds(['training']) });
    const namespace = await world.namespace();
    const indexes = Array(JOBS).keys();
    const write = async () => {
      for (const index of indexes) await addJob(world, namespace, index);
    };
    await Promise.all(Array.from({ length: WRITERS }, write));

    ui = spawn(process.execPath, [CLI_BUNDLE, 'ui', '--kubeconfig', world.cluster.kubeconfig]);
    const [link] = await once(ui.stdout, 'data');
    browser = await launch();
    const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
    const openedAt = performance.now();
    await page.goto(String(link).trim());
    await page.waitForSelector(`table[aria-rowcount="${JOBS + 1}"]`, { timeout: 300_000 });
    console.log(
      `${JOBS} jobs were on show after ${((performance.now() - openedAt) / 1000).toFixed(1)} s.`,
    );
    await measure(page, world, namespace);
  } finally {
    await browser?.close();
    ui?.kill();
    await world.stop();
  }
}
