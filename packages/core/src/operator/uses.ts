import { withImplied, type Use } from '../decision/controller.js';
import type { OperatorParts } from '../decision/operator.js';
import { kindId } from '../objects/kind.js';
import { sameJson } from '../objects/merge-patch.js';

const narrowing = ({ watch, fields }: Use): unknown => ({ watch, fields });
const isWhole = ({ watch, fields }: Use): boolean => watch === true && !fields;

function merge(a: Use, b: Use): Use {
  const widest = !b.watch || isWhole(a) ? a : !a.watch || isWhole(b) ? b : undefined;
  if (!widest && !sameJson(narrowing(a), narrowing(b))) {
    throw new Error(`${kindId(a.kind)} is watched with two different selectors`);
  }
  return {
    ...(widest ?? a),
    hint: [a, b].every((use) => use.hint ?? !use.watch) ? (a.hint ?? b.hint) : undefined,
    project: a.project && b.project && [...new Set([...a.project, ...b.project])],
    keeps: a.keeps === b.keeps ? a.keeps : undefined,
    onDemand: a.onDemand && b.onDemand,
    allNamespaces: [a, b].some((use) => use.allNamespaces),
    grants: [...(a.grants ?? []), ...(b.grants ?? [])].filter(
      (grant, index, all) => all.findIndex((other) => sameJson(other, grant)) === index,
    ),
    verbs: [...new Set([...(a.verbs ?? []), ...(b.verbs ?? [])])],
  };
}

/**
 * A merge patch replaces a list whole, so one made from a projection would drop what it left out.
 */
function wholeIfPatched(use: Use): Use {
  const isPatched = use.verbs?.some((verb) => verb === 'patch' || verb === 'patchStatus');
  return use.project && isPatched ? { ...use, project: undefined } : use;
}

/** All that an operator reads and writes, with one entry for each kind. */
export function usesOf({ controllers, admission = [] }: OperatorParts): Use[] {
  const decided = controllers.map(({ kind }) => kindId(kind));
  const twice = decided.find((id, index) => decided.indexOf(id) !== index);
  if (twice)
    throw new Error(`${twice} has two controllers, which would fight over its wait annotation`);

  const byKind = new Map<string, Use>();
  const own = controllers.map(({ kind, selector }): Use => ({
    kind,
    watch: selector ?? true,
    verbs: ['patch', 'patchStatus'],
  }));
  const declared = [...controllers, ...admission].flatMap(({ uses = [] }) => uses);
  for (const use of [...own, ...declared.flatMap(withImplied)]) {
    const known = byKind.get(kindId(use.kind));
    byKind.set(kindId(use.kind), known ? merge(known, use) : use);
  }
  return [...byKind.values()].map(wholeIfPatched);
}
