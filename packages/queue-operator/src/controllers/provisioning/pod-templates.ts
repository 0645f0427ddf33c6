// The Pods for which a request asks for Nodes.
import type { Workload } from '@headway-k8s/api';
import { draftOf, podRequests, sameJson, type PodTemplateSpec, type View } from '@headway-k8s/core';
import { podsGranted, type PodSet } from '@headway-k8s/jobs';
import { addFlavors } from '../../integrations/pod-sets/inject.js';
import { readPodShape } from '../../model/requests/pod-shape.js';
import { shapeKey } from '../../model/requests/shape.js';
import { replacedSliceOf } from '../../scheduler/slices.js';
import type { ProvisioningConfig } from './config.js';

export interface RequestedPods {
  /** The pod sets that these stand for. The first names the PodTemplate. */
  readonly podSets: [string, ...string[]];
  count: number;
  readonly template: PodTemplateSpec;
}

function isManaged(
  { template: { spec } }: PodSet,
  { managedResources = [] }: ProvisioningConfig,
): boolean {
  const requests = spec && podRequests(spec);
  return managedResources.length === 0 || managedResources.some((name) => requests?.get(name));
}

function areMerged(
  a: PodTemplateSpec,
  b: PodTemplateSpec,
  { podSetMergePolicy }: ProvisioningConfig,
): boolean {
  const needsOf = (template: PodTemplateSpec) => [
    shapeKey([{ name: '', count: 1, minCount: undefined, pod: readPodShape(template, '', []) }]),
    template.spec?.affinity,
  ];
  if (podSetMergePolicy === 'IdenticalPodTemplates') return sameJson(a, b);
  return podSetMergePolicy !== undefined && sameJson(needsOf(a), needsOf(b));
}

/** Empty if the Workload needs no request. A slice asks only for the Pods that it adds. */
export function requestedPods(
  workload: Workload,
  config: ProvisioningConfig,
  view: View,
): RequestedPods[] {
  const replaced = replacedSliceOf(workload, view);
  const all: RequestedPods[] = [];
  for (const podSet of workload.spec?.podSets ?? []) {
    const running = replaced?.spec?.podSets?.find(({ name }) => name === podSet.name);
    const count =
      podsGranted(workload, podSet) - (replaced && running ? podsGranted(replaced, running) : 0);
    if (count <= 0 || !isManaged(podSet, config)) continue;
    const template = draftOf(podSet.template);
    addFlavors(template, podSet.name, workload, view);
    // The autoscaler reads requests, which the API server fills in from limits only in a real Pod.
    for (const { resources } of [
      template.spec?.containers ?? [],
      template.spec?.initContainers ?? [],
    ].flat())
      if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    const alike = all.find((other) => areMerged(other.template, template, config));
    if (!alike) all.push({ podSets: [podSet.name], count, template });
    else {
      alike.podSets.push(podSet.name);
      alike.count += count;
    }
  }
  return all;
}
