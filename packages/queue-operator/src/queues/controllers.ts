import type { Controller } from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import { clusterQueueController } from './cluster-queue.js';
import { localQueueController } from './local-queue.js';
import { resourceFlavorController } from './resource-flavor.js';

export function queueControllers(_settings: QueueSettings): Controller[] {
  return [resourceFlavorController, clusterQueueController, localQueueController];
}
