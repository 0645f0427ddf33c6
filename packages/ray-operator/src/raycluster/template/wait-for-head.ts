import type { Container } from '@headway-k8s/core';
import { bash, fixedResources } from '../../cluster-spec/container.js';
import type { ClusterSettings } from '../../settings/cluster.js';

/** A head takes a while to come up, so its errors are noise at first. */
const QUIET_SECONDS = 120;

export function waitForHead(ray: Container, address: string, settings: ClusterSettings): Container {
  const script = `until report=\`ray health-check --address ${address} 2>&1\`; do
  echo "No answer from the head at ${address} after $SECONDS s."
  if (( SECONDS > ${QUIET_SECONDS} )); then echo "$report"; fi
  sleep 5
done
echo "The head answers."
`;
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
    args: [script],
    resources: fixedResources('200m', '256Mi'),
  };
}
