import type { ClusterOptions } from '@headway-k8s/cluster';
import { defaultBackend } from '@headway-k8s/cluster/internal';

const backend = process.env['HEADWAY_TEST_BACKEND'] || defaultBackend();

/** What `npm test -- --backend …` named. */
export const chosenCluster: Partial<ClusterOptions> = {
  backend,
  kubeconfig: process.env['HEADWAY_TEST_KUBECONFIG'],
  hostAddress: process.env['HEADWAY_TEST_HOST_ADDRESS'],
};

export const isLocal = backend === 'local';

/** With it, operators run from their charts, and from the images that have this tag. */
export const imageTag = process.env['HEADWAY_TEST_IMAGES'];
