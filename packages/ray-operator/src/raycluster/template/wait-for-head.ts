import type { Container } from '@headway-k8s/core';
import { stoppableScript } from '@headway-k8s/jobs';
import { bash } from '../../cluster-spec/container.js';
import type { ClusterSettings } from '../../settings/cluster.js';

/** A head takes a while to come up, so its errors are noise at first. */
const QUIET_SECONDS = 120;

type ResourceList = NonNullable<Container['resources']>['limits'];

function cpuAndMemory(amounts: ResourceList): ResourceList {
  const kept = Object.entries(amounts ?? {}).filter(
    ([name]) => name === 'cpu' || name === 'memory',
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Ray's CLI needs much memory. The Pod holds Ray's share anyway, so this adds nothing to its size. */
function resourcesFor({ resources }: Container): Container['resources'] {
  return { requests: cpuAndMemory(resources?.requests), limits: cpuAndMemory(resources?.limits) };
}

export function waitForHead(ray: Container, address: string, settings: ClusterSettings): Container {
  const script = `until report=\`ray health-check --address ${address} 2>&1\`; do
  echo "No answer from the head at ${address} after $SECONDS s."
  if (( SECONDS > ${QUIET_SECONDS} )); then echo "$report"; fi
  sleep 5
done
echo "The head answers."`;
  const { image, imagePullPolicy, securityContext, env, envFrom, volumeMounts } = ray;
  return {
    name: 'wait-gcs-ready',
    image,
    imagePullPolicy,
    securityContext,
    env,
    envFrom,
    volumeMounts,
    command: bash(settings),
    args: [stoppableScript(script)],
    resources: resourcesFor(ray),
  };
}
