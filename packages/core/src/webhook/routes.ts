import type { AdmissionRule } from '../decision/admission.js';

export interface Route {
  readonly rule: AdmissionRule;
  readonly path: string;
}

function conventionalPath(rule: AdmissionRule): string {
  const { group, version, kind } = rule.kind;
  return `/${'mutate' in rule ? 'mutate' : 'validate'}-${group.replaceAll('.', '-')}-${version}-${kind.toLowerCase()}`;
}

export function isAdmissionPath(path: string): boolean {
  return /^\/(mutate|validate)-/.test(path);
}

/**
 * The first rule for a kind is served at upstream's path. Each further rule adds its name to that
 * path.
 */
export function routesOf(rules: readonly AdmissionRule[]): Route[] {
  const paths = rules.map(conventionalPath);
  return rules.map((rule, index) => {
    const path = conventionalPath(rule);
    return { rule, path: paths.indexOf(path) === index ? path : `${path}/${rule.name}` };
  });
}
