// Teams with GPUs, and the counters as Prometheus reads them.
import { JobSet } from '@headway-k8s/api';
import { jobSet } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

export const GPU = 'nvidia.com/gpu';
export const SECONDS = 'headway_gpu_seconds_total';
export const LOST = 'headway_lost_gpu_seconds_total';

/** A team whose flavor `any` suits every Node. */
export async function teamWithGpus(world, gpus: number, spec = {}) {
  const team = await Team.in(world);
  const [group] = team.resourceGroups({ any: 100 });
  group.coveredResources.push(GPU);
  group.flavors[0].resources.push({ name: GPU, nominalQuota: gpus });
  await Promise.all([
    team.addFlavor('any'),
    team.addClusterQueue({}, { resourceGroups: [group], ...spec }),
    team.addLocalQueue(),
  ]);
  return team;
}

/** A JobSet whose Pods have `gpus` each, and which fails or restarts with the first of them. */
export function gpuJobSet(name, { gpus = 1, maxRestarts = 0, ...options } = {}) {
  const manifest = jobSet(name, { cpu: '10m', ...options });
  const { spec } = manifest.spec.replicatedJobs[0].template;
  spec.backoffLimit = 0;
  spec.template.spec.containers[0].resources.limits = { [GPU]: String(gpus) };
  return {
    ...manifest,
    kind: JobSet.kind,
    spec: { ...manifest.spec, failurePolicy: { maxRestarts } },
  };
}

/**
 * What `increase()` makes of some scrapes, without its extrapolation: a series' first sample is
 * only a baseline, and a fall is a restart.
 */
export class Increase {
  private readonly series = new Map<string, { last: number; gained: number }>();

  take(text: string, instance = '') {
    for (const [, name, value] of text.matchAll(/^(headway_\w*gpu_seconds_total\{.*\}) (\S+)$/gm)) {
      const now = Number(value);
      const { last = now, gained = 0 } = this.series.get(name + instance) ?? {};
      this.series.set(name + instance, {
        last: now,
        gained: gained + (now < last ? now : now - last),
      });
    }
  }

  of(counter: string, labels = {}) {
    const pairs = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
    return [...this.series]
      .filter(([name]) => name.startsWith(counter) && pairs.every((pair) => name.includes(pair)))
      .reduce((sum, [, { gained }]) => sum + gained, 0);
  }
}
