import type { Controller } from '@headway-k8s/core';
import { cohortController } from '../cohorts/controller.js';
import type { QueueSettings } from '../config/settings.js';
import { clusterQueueController } from './cluster-queue.js';
import { admissionCheckController, resourceFlavorController } from './listed.js';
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
