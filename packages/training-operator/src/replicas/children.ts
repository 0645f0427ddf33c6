import { TrainingLabel, type TrainingJob } from '@headway-k8s/api';
import { hasLabel, isControlledBy, oncePerView, Pod, remove, Service } from '@headway-k8s/core';
import type { Kind, KubeObject, Use, View, Write } from '@headway-k8s/core';
import { SERVICE_SELECTORS, trainingJobSelector } from '@headway-k8s/jobs';

const ours = hasLabel(TrainingLabel.operator);

export const CHILD_USES: readonly Use[] = [
  { kind: Pod, watch: ours, verbs: ['create', 'delete'] },
  { ...SERVICE_SELECTORS, watch: ours, verbs: ['create', 'delete'] },
];

/** A job's Pods and Services, by name, which unlike a label cannot be edited. */
export interface PodsAndServices {
  readonly pods: ReadonlyMap<string, Pod>;
  readonly services: ReadonlyMap<string, Service>;
}

export const childrenOf = oncePerView((object: TrainingJob, view: View): PodsAndServices => {
  const { namespace } = object.metadata;
  const owned = <T extends KubeObject>(kind: Kind<T>) =>
    new Map(
      view
        .list(kind, { namespace, labels: trainingJobSelector(object.metadata) })
        .filter((child) => isControlledBy(child, object))
        .map((child) => [child.metadata.name, child]),
    );
  return { pods: owned(Pod), services: owned(Service) };
});

/** Deletes the Pods, and the Services, whose names are chosen. */
export function removeChildren(
  { pods, services }: PodsAndServices,
  isChosen: (name: string) => boolean,
): Write[] {
  const chosen = <T extends KubeObject>(all: ReadonlyMap<string, T>) =>
    [...all.values()].filter(({ metadata }) => isChosen(metadata.name));
  return [
    ...chosen(pods).map((pod) => remove(Pod, pod, { refusedAs: 'FailedDeletePod' })),
    ...chosen(services).map((service) =>
      remove(Service, service, { refusedAs: 'FailedDeleteService' }),
    ),
  ];
}
