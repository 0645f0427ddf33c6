// What a pod set asks of topology: the annotations of its template, the field of its Workload that
// they become, and the normal form in which the scheduler reads that.
import { TopologyAnnotation } from '@headway-k8s/api';
import { parseChecked, errorIf, isLabelKey, type FieldError, type Labels } from '@headway-k8s/core';
import { countIn, type PodSet, type PodSetSource } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';

type StoredRequest = NonNullable<PodSet['topologyRequest']>;

const Layers = Type.Array(Type.Object({ topology: Type.String(), size: Type.Integer() }));
/** Each run of `size` Pods shares one domain of the level `topology`. */
export type SliceLayer = Static<typeof Layers>[number];

export interface TopologyRequest {
  readonly mode: 'required' | 'preferred' | 'unconstrained';
  /** The label of the level at which all Pods must or should share a domain. */
  readonly level?: string;
  /** From the widest level down. */
  readonly layers: readonly SliceLayer[];
  /** The name that it shares with one other pod set, with which it is placed. */
  readonly group?: string;
}

/** What a pod set that asks for nothing gets, on a flavor that has a topology. */
export const UNCONSTRAINED: TopologyRequest = { mode: 'unconstrained', layers: [] };

const MAX_LAYERS = 3;
const { required, preferred, unconstrained, sliceLevel, sliceSize, sliceLayers, group } =
  TopologyAnnotation;
const KNOWN: readonly string[] = Object.values(TopologyAnnotation);
const TRUE = /^(1|t|true)$/i;

function layersOf(stored: StoredRequest): readonly SliceLayer[] {
  const { podSetSliceRequiredTopology: topology, podSetSliceSize: size = 0 } = stored;
  const layers = stored.podsetSliceRequiredTopologyConstraints ?? [];
  if (layers.length > 0) return layers.map((one) => ({ topology: one.topology, size: one.size }));
  return topology === undefined ? [] : [{ topology, size }];
}

/** Undefined if it asks for nothing. */
export function readTopologyRequest(stored: StoredRequest = {}): TopologyRequest | undefined {
  const layers = layersOf(stored);
  const level = stored.required ?? stored.preferred;
  if (level === undefined)
    return stored.unconstrained || layers.length > 0 ? { ...UNCONSTRAINED, layers } : undefined;
  const mode = stored.required === undefined ? 'preferred' : 'required';
  return { mode, level, layers, group: stored.podSetGroupName };
}

/** The `topologyRequest` of a pod set whose template has these annotations, if they ask for any. */
export function topologyRequestFrom(
  annotations: Labels | null | undefined,
  { ranks, count }: PodSetSource,
): StoredRequest | undefined {
  // A template is stored as it was written, and a bare `annotations:` is null.
  if (!annotations) return undefined;
  const asked: StoredRequest = {
    required: annotations[required],
    preferred: annotations[preferred],
    unconstrained: TRUE.test(annotations[unconstrained] ?? '') || undefined,
    podSetGroupName: annotations[group],
    podSetSliceRequiredTopology: annotations[sliceLevel],
    podSetSliceSize: countIn(annotations[sliceSize]),
    podsetSliceRequiredTopologyConstraints: parseChecked(Layers, annotations[sliceLayers]),
  };
  if (!readTopologyRequest(asked)) return undefined;
  const { label, groupLabel, groupSize } = ranks ?? {};
  return {
    ...asked,
    podIndexLabel: label,
    subGroupIndexLabel: groupLabel,
    subGroupCount: groupLabel && groupSize ? Math.ceil(count / groupSize) : undefined,
  };
}

function whyLayersInvalid(layers: readonly SliceLayer[]): string | undefined {
  if (layers.length > MAX_LAYERS) return `may have at most ${MAX_LAYERS} layers`;
  if (!layers.every(({ topology }) => isLabelKey(topology)))
    return "must name a level by its label's key";
  if (layers.some(({ size }) => size < 1)) return 'must have a size of 1 or more';
  if (new Set(layers.map(({ topology }) => topology)).size < layers.length)
    return 'names a level twice';
  const isUneven = layers.some(({ size }, index) => (layers[index - 1]?.size ?? size) % size !== 0);
  return isUneven ? "must have each layer's size divide that of the layer before" : undefined;
}

/** `path` is that of the annotations. */
export function topologyAnnotationErrors(annotations: Labels, path: string): FieldError[] {
  const has = (key: string) => key in annotations;
  const refuse = (key: string, isWrong: boolean, message: string) =>
    errorIf(has(key) && isWrong, `${path}[${key}]`, message);
  const [mode = '', ...otherModes] = [required, preferred, unconstrained].filter(has);
  const layers = parseChecked(Layers, annotations[sliceLayers]) ?? [];
  const whyInvalid =
    layers.length > 0 ? whyLayersInvalid(layers) : 'must be a JSON list of {"topology", "size"}';
  return [
    ...Object.keys(annotations).flatMap((key) =>
      refuse(
        key,
        key.startsWith('kueue.x-k8s.io/podset-') && !KNOWN.includes(key),
        'is not a known annotation',
      ),
    ),
    ...otherModes.flatMap((key) => refuse(key, true, `cannot be combined with ${mode}`)),
    ...[required, preferred, sliceLevel].flatMap((key) =>
      refuse(key, !isLabelKey(annotations[key] ?? ''), "must be the key of a level's label"),
    ),
    ...refuse(
      unconstrained,
      !/^(1|t|true|0|f|false)$/i.test(annotations[unconstrained] ?? ''),
      'must be true or false',
    ),
    ...refuse(sliceLevel, !has(sliceSize), `needs ${sliceSize}`),
    ...refuse(sliceSize, !has(sliceLevel), `needs ${sliceLevel}`),
    ...refuse(sliceSize, !countIn(annotations[sliceSize]), 'must be a whole number above 0'),
    ...refuse(sliceLayers, has(sliceLevel), `cannot be combined with ${sliceLevel}`),
    ...refuse(sliceLayers, !!whyInvalid, whyInvalid ?? ''),
    ...refuse(group, has(sliceLevel) || has(sliceLayers), 'cannot be combined with slices'),
    ...refuse(group, !has(required) && !has(preferred), `needs ${required} or ${preferred}`),
  ];
}

interface Requesting {
  readonly count: number;
  readonly topology?: TopologyRequest;
}

function whyInvalidIn(all: readonly Requesting[], { topology }: Requesting): string | undefined {
  if (topology?.group === undefined) return whyLayersInvalid(topology?.layers ?? []);
  const members = all.filter((other) => other.topology?.group === topology.group);
  const subject = `group ${topology.group}`;
  if (members.length !== 2) return `${subject} must have 2 pod sets, not ${members.length}`;
  if (members.every(({ count }) => count > 1))
    return `one pod set of ${subject} must have a single Pod`;
  if (topology.layers.length > 0) return `${subject} cannot have slices`;
  const isAlike = members.every(
    (one) => one.topology?.mode === topology.mode && one.topology.level === topology.level,
  );
  return isAlike ? undefined : `both pod sets of ${subject} must ask for the same topology`;
}

/** What is wrong with the requests of a Workload's pod sets, taken together. */
export function topologyRequestErrors(
  podSets: readonly Requesting[],
  fieldOf: (index: number) => string,
): FieldError[] {
  return podSets.flatMap((podSet, index) => {
    const why = podSet.topology && whyInvalidIn(podSets, podSet);
    return errorIf(why, fieldOf(index), why ?? '');
  });
}

/** Why a Topology with these levels cannot serve a request, as the end of a sentence. */
export function whyLevelsUnsuited({ level, layers }: TopologyRequest, levels: readonly string[]) {
  const named = [level ?? [], layers.map(({ topology }) => topology)].flat();
  const missing = named.find((label) => !levels.includes(label));
  if (missing) return `has no level ${missing}`;
  const above = named.find(
    (label, index) => levels.indexOf(label) < levels.indexOf(named[index - 1] ?? label),
  );
  return above && `has the slices' level ${above} above the level that must hold them`;
}
