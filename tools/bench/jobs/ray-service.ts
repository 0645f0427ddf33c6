import { RayService } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { has, runPod } from './below.js';
import { Play } from './play.js';
import { clusterSpec, jobOfPod } from './ray.js';

const PORTS = [
  { name: 'dashboard', containerPort: 8265 },
  { name: 'serve', containerPort: 8000 },
];

/** An EndpointSlice takes no loopback address. Both sides call the scripted dashboard instead. */
const podAddress = (index: number) => `10.244.${index >> 7}.${2 + (index % 128)}`;

/** A service has "ended" once its Pods run, and has "finished" once it is ready for requests. */
export class RayServicePlay extends Play {
  readonly kind = RayService;
  readonly usualCount = 200;
  protected readonly usualSize = 2;
  private addresses = 0;

  manifest(metadata, size: number) {
    const rayClusterConfig = clusterSpec(size, PORTS);
    const serveConfigV2 = 'applications: [{name: model, import_path: "model:app"}]';
    return { metadata, spec: { serveConfigV2, rayClusterConfig } };
  }

  protected async follow() {
    await this.arena.watch(Pod, (pod) =>
      this.see(jobOfPod(pod), pod, ({ status }) => status.phase === 'Running'),
    );
    await this.finishWhen(RayService, has('Ready'));
  }

  endChild = (pod) => runPod(this.arena.client, pod, podAddress(this.addresses++));
}
