import { ResourceFlavor } from '@headway-k8s/api';
import { isDeleting, type Controller } from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import { IN_USE } from '../model/metadata.js';
import { reservingByQueue } from './preemption/candidates.js';
import { nodeTableOf, topologyUses } from './topology/node-table.js';

/**
 * Has the controller of Topologies read what a placement reads, while a flavor names one. Otherwise
 * the first job after a start would wait for a list of all Pods, and for the table to be built.
 */
export function keepingNodeTable(topologies: Controller, settings: QueueSettings): Controller {
  if (!settings.topology) return topologies;
  return {
    ...topologies,
    uses: [
      ...(topologies.uses ?? []),
      ...topologyUses(settings),
      { kind: reservingByQueue.kind, watch: true },
    ],
    decide(topology, view, inFlight) {
      const isNamed = ({ spec }: ResourceFlavor) => spec?.topologyName === topology.metadata.name;
      if (
        IN_USE.isOn(topology) &&
        !isDeleting(topology) &&
        view.list(ResourceFlavor).some(isNamed)
      ) {
        nodeTableOf(view);
        view.bucket(reservingByQueue, '');
      }
      return topologies.decide(topology, view, inFlight);
    },
  };
}
