import type { Controller } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { clusterQueueController } from './cluster-queue.js';
import { cohortController } from './cohort.js';
import { admissionCheckController, resourceFlavorController } from './in-use.js';
import { localQueueController } from './local-queue.js';

export function queueControllers(settings: QueueSettings): Controller[] {
  return [
    resourceFlavorController,
    admissionCheckController,
    cohortController(settings),
    clusterQueueController(settings),
    localQueueController(settings),
  ];
}
