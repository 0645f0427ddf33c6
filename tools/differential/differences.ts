import { isDeepStrictEqual } from 'node:util';
import { isJsonObject } from '@headway-k8s/core/internal';
import { without } from '../conformance/compare.js';
import { normalise } from './normalise.js';
import type { Observation } from './observe.js';

export interface Difference {
  readonly moment: string;
  /** As `Kind name`. */
  readonly object: string;
  /** Such as `spec.containers[main].env[RANK].value`. Empty if one side lacks the object. */
  readonly path: string;
  readonly theirs: unknown;
  readonly ours: unknown;
}

/** The field that tells the items of each list apart. */
const identityOf = (...lists) =>
  ['name', 'type'].find((field) =>
    lists.every(
      (list) => new Set(list.flatMap((item) => item?.[field] ?? [])).size === list.length,
    ),
  );

function* inLists(theirs, ours, path: string) {
  const field = identityOf(theirs, ours);
  const [left, right] = [theirs, ours].map(
    (list) => new Map(list.map((item, index) => [field ? item[field] : index, item])),
  );
  for (const key of new Set([...left.keys(), ...right.keys()]))
    yield* between(left.get(key), right.get(key), `${path}[${key}]`);
  const shared = (one, other) => [...one.keys()].filter((key) => other.has(key)).join();
  yield* between(shared(left, right), shared(right, left), `${path} (order)`);
}

function* between(theirs, ours, path = '') {
  if (isDeepStrictEqual(theirs, ours)) return;
  if (Array.isArray(theirs) && Array.isArray(ours)) yield* inLists(theirs, ours, path);
  else if (isJsonObject(theirs) && isJsonObject(ours)) {
    for (const key of Object.keys({ ...theirs, ...ours }))
      yield* between(theirs[key], ours[key], path ? `${path}.${key}` : key);
  } else yield { path, theirs, ours };
}

function inMoment(moment: string, theirs, ours): Difference[] {
  return Object.keys({ ...theirs, ...ours }).flatMap((object) =>
    [...between(theirs[object], ours[object])].map((found) => ({ moment, object, ...found })),
  );
}

export function differencesOf(
  theirs: Observation,
  ours: Observation,
  varying = /^$/,
): Difference[] {
  const steady = ({ metadata, ...rest }) => ({
    ...rest,
    metadata: { ...metadata, annotations: without(metadata.annotations, varying) },
  });
  return [
    ...Object.keys({ ...theirs.moments, ...ours.moments }).flatMap((moment) => {
      const [left, right] = [theirs, ours].map(({ moments }) =>
        normalise((moments[moment] ?? []).map(steady)),
      );
      return inMoment(moment, left, right);
    }),
    ...inMoment('noted', theirs.notes, ours.notes),
  ];
}
