// CodeFlare's AppWrapper, which its own operator runs. It adds each component's `podSetInfos` to the
// Pod templates of what it creates.
import { apiVersionOf, defineKind, draftOf, Pod, sameJson, trueCondition } from '@headway-k8s/core';
import type { Condition, Draft, FieldError, KubeObject, PodTemplateSpec } from '@headway-k8s/core';
import { fieldName, isContainer, setAt, valueAt, type Path } from '../json/paths.js';
import { defineJobKind, type JobKind, type PodSetSource, type Rendering } from './job-kind.js';
import { Deployment, StatefulSet } from './serving.js';
import { additionsTo, withAdditions, type TemplateAdditions } from './template-additions.js';

interface WrappedPodSet {
  /** Such as `template.spec.replicatedJobs[0].template.spec.template`. */
  readonly path: string;
  readonly replicas?: number;
}

interface Component {
  readonly template: KubeObject;
  readonly podSets?: readonly WrappedPodSet[];
  readonly podSetInfos?: readonly TemplateAdditions[];
}

interface AppWrapper extends KubeObject {
  readonly spec?: { readonly components?: readonly Component[] };
  readonly status?: { readonly phase?: string; readonly conditions?: readonly Condition[] };
  /** The Pod templates as its operator will make them. This field is never stored. */
  readonly rendered?: readonly { readonly template?: PodTemplateSpec }[];
}

const AppWrapper = defineKind<AppWrapper>({
  group: 'workload.codeflare.dev',
  version: 'v1beta2',
  kind: 'AppWrapper',
  plural: 'appwrappers',
  namespaced: true,
});

const NAME_LABEL = 'workload.codeflare.dev/appwrapper';
const RESOURCES_GONE = { condition: 'ResourcesDeployed', status: 'False' } as const;
const inPhase = (phase: string) => ({ path: ['status', 'phase'], values: [phase] });

const stepsOf = (path: string): Path =>
  (path.match(/[^.[\]]+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));

/** The jobs whose Pod templates AppWrapper finds by itself, but for a RayJob's submitter. */
const INFERRED = ['Job', 'JobSet', 'PyTorchJob', 'RayCluster', 'RayJob'];

/** The Pods of a component, as its own kind describes them. Each path starts at the component. */
function sourcesOf({ template }: Component, wrappable: readonly JobKind[]): PodSetSource[] {
  if (template.kind === Pod.kind) return [{ name: 'main', path: ['template'], count: 1 }];
  if ([Deployment.kind, StatefulSet.kind].includes(template.kind)) {
    const count = Number(valueAt(template, ['spec', 'replicas']) ?? 1);
    return [{ name: 'main', path: ['template', 'spec', 'template'], count }];
  }
  const jobKind = wrappable.find(
    ({ kind }) => template.kind === kind.kind && template.apiVersion === apiVersionOf(kind),
  );
  try {
    const sources = jobKind?.podSets({ ...template, metadata: { ...template.metadata } }) ?? [];
    return sources.map((source) => ({ ...source, path: ['template', ...source.path] }));
  } catch {
    // No schema has checked a component. The API server refuses a malformed one, so it has no Pods.
    return [];
  }
}

/** The pod sets that AppWrapper knows of, in the order of `podSetInfos`. */
function knownPodSets(component: Component, sources: readonly PodSetSource[]) {
  if (component.podSets?.length) {
    return component.podSets.map(({ path, replicas = 1 }) => {
      const source = sources.find((one) => sameJson(one.path, stepsOf(path)));
      return {
        path: stepsOf(path),
        count: Math.max(replicas, source?.count ?? 0),
        added: source?.added,
        ranks: source?.ranks,
      };
    });
  }
  const { kind } = component.template;
  const isInferred = [...INFERRED, Pod.kind, Deployment.kind, StatefulSet.kind].includes(kind);
  return isInferred ? sources.filter(({ implied }) => !implied) : [];
}

export function appWrapperKind(wrappable: readonly JobKind[]): JobKind {
  const podSetsIn = ({ spec }: AppWrapper) =>
    (spec?.components ?? []).flatMap((component, index) =>
      knownPodSets(component, sourcesOf(component, wrappable)).map(
        ({ path, count, added, ranks }, at) => {
          const written = valueAt(component, path);
          const template = isContainer(written) ? (written as PodTemplateSpec) : undefined;
          return { index, at, component, count, added, ranks, template };
        },
      ),
    );

  /** Refuses Pods to which AppWrapper would add no flavor, and which so would run outside the grant. */
  function unknownPodErrors(component: Component, index: number): FieldError[] {
    const sources = sourcesOf(component, wrappable);
    const known = knownPodSets(component, sources);
    return sources
      .filter(({ path }) => !known.some((one) => sameJson(one.path, path)))
      .map(({ path }) => ({
        field: `spec.components[${index}].podSets`,
        message: `must list ${fieldName(path)}, whose Pods AppWrapper does not find by itself`,
      }));
  }

  const render = (job: AppWrapper): AppWrapper => ({
    ...job,
    rendered: podSetsIn(job).map(({ component, at, template }) => ({
      template: template && withAdditions(template, component.podSetInfos?.[at]),
    })),
  });

  function clear(job: Draft<AppWrapper>): void {
    for (const component of job.spec?.components ?? []) delete component.podSetInfos;
  }

  const rendering: Rendering<AppWrapper> = {
    uses: [],
    render,
    errors: () => [],
    stored: ({ rendered, ...job }) => job,
    storeAdmission(job) {
      podSetsIn(job).forEach(({ index, at, template = {} }, position) => {
        const infos = (((job.spec?.components ?? [])[index] as Draft<Component>).podSetInfos ??=
          []);
        infos[at] = draftOf(additionsTo(template, job.rendered?.[position]?.template ?? {}));
      });
    },
    withoutAdmission(job) {
      if (!job.spec?.components?.some(({ podSetInfos }) => podSetInfos)) return job;
      const draft = draftOf(job);
      clear(draft);
      return render(draft);
    },
    clearAdmission: (job, isQueued) => isQueued && clear(job),
    keepAdmission(job, old) {
      job.spec?.components?.forEach((component, index) => {
        const infos = old.spec?.components?.[index]?.podSetInfos;
        if (infos) setAt(component, ['podSetInfos'], draftOf(infos));
      });
    },
  };

  return defineJobKind<AppWrapper>({
    kind: AppWrapper,
    managedBy: {
      path: ['spec', 'managedBy'],
      usual: 'workload.codeflare.dev/appwrapper-controller',
    },
    endings: [
      {
        succeeded: true,
        when: [inPhase('Succeeded')],
        defaultMessage: 'The AppWrapper has succeeded.',
      },
      { succeeded: false, when: [RESOURCES_GONE, inPhase('Failed')] },
    ],
    isRunning: ({ status }) => status?.phase === 'Running',
    suspendPath: ['spec', 'suspend'],
    rendering,
    podSets: (job) =>
      podSetsIn(job)
        .slice(0, job.rendered?.length ?? 0)
        .map(({ count, added, ranks }, position) => ({
          name: `${job.metadata.name.slice(0, 60).replaceAll('.', '-')}-${position}`,
          path: ['rendered', position, 'template'],
          count,
          added,
          ranks,
        })),
    queueingErrors: ({ spec }) => (spec?.components ?? []).flatMap(unknownPodErrors),
    podSelectors: ({ metadata }) => [{ [NAME_LABEL]: metadata.name }],
    podLabels: [],
    children: wrappable.map(({ kind }) => ({ kind })),
    retriesChildren: true,
    isActive: ({ status }) => !!trueCondition(status?.conditions, 'QuotaReserved'),
    podsReady: ({ status }) => !!trueCondition(status?.conditions, 'PodsReady'),
  });
}
