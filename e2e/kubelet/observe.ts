import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Event, Pod, type Kind, type ObjectName } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';
import { reportOf, type Report } from './report.js';
import type { Site } from './site.js';
import { SUCCESS, type Scene, type Trouble } from './troubles.js';

export { localSite, type Site } from './site.js';

const FINALIZER = 'test.headway.dev/hold';
const POLL_MS = 250;

const warmed = new WeakMap<Site, Promise<Report>>();

/**
 * Plays a trouble, and gives the Report at its `when`. If that never comes, it gives the last
 * Report that it saw, for the comparison to show. It leaves the Node on, and deletes what it made.
 */
export async function observe(trouble: Trouble, site: Site): Promise<Report> {
  // Every case expects BusyBox to be on the Node, so that none reports its pull.
  if (!warmed.has(site)) warmed.set(site, play(SUCCESS, site));
  await warmed.get(site);
  return play(trouble, site);
}

async function play(trouble: Trouble, site: Site): Promise<Report> {
  const { client, namespace } = site;
  const name = `${trouble.name}-${randomBytes(3).toString('hex')}`;
  const made: [Kind, ObjectName][] = [];
  let isOff = false;

  async function look() {
    // Events first: the status is then at least as late as they are.
    const fields = { 'involvedObject.kind': 'Pod', 'involvedObject.name': name };
    const { items: events } = await client.list(Event, { namespace, fields });
    const pod = await client.get(Pod, { namespace, name });
    if (!pod) throw new Error(`Pod ${name} is gone`);
    return reportOf(pod, events);
  }

  async function lookUntil(isDone: (report: Report) => boolean) {
    for (const deadline = Date.now() + site.timeoutMs; ; await sleep(POLL_MS)) {
      const report = await look();
      if (isDone(report) || Date.now() > deadline) return report;
    }
  }

  const scene: Scene = {
    name,
    images: site.images,
    async create(kind, fields = {}) {
      const metadata = { name, ...(kind.namespaced && { namespace }) };
      await client.create(kind, { ...fields, metadata });
      made.push([kind, metadata]);
    },
    async remove(kind) {
      await client.delete(kind, { namespace, name });
    },
    async until(isDone) {
      const report = await lookUntil(isDone);
      if (!isDone(report)) throw new Error(`Pod ${name} stays at ${JSON.stringify(report)}`);
    },
    async powerOff() {
      isOff = true;
      await site.powerOff();
    },
    async powerOn() {
      await site.powerOn();
      isOff = false;
    },
  };

  try {
    await trouble.before?.(scene);
    await client.create(Pod, {
      metadata: {
        namespace,
        name,
        // So that how a deleted Pod ended can be read.
        finalizers: [FINALIZER],
        annotations: podScript({ runFor: 'forever', ...trouble.script }) as Record<string, string>,
      },
      spec: {
        nodeName: site.node,
        restartPolicy: 'Never',
        // A slow Node fails its first mounts of a token, and says so.
        automountServiceAccountToken: false,
        tolerations: [{ operator: 'Exists' }],
        ...trouble.pod(scene),
      },
    });
    made.unshift([Pod, { namespace, name }]);
    await trouble.act?.(scene);

    // Events come later than the status, and by another way.
    const { containers, ...rest } = await lookUntil(
      (report) =>
        trouble.when(report) && trouble.expected.events.every((one) => report.events.includes(one)),
    );
    return trouble.expected.containers ? { ...rest, containers } : rest;
  } finally {
    if (isOff) await site.powerOn();
    for (const [kind, metadata] of made) {
      if (kind === Pod) await client.patch(Pod, metadata, { metadata: { finalizers: null } });
      await client.delete(kind, metadata);
    }
  }
}
