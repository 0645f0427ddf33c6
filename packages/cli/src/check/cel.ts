import { isDeepStrictEqual } from 'node:util';
import { Environment } from '@marcbachmann/cel-js';

type Optional = { orValue(fallback: unknown): unknown };

const environment = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true })
  // Kubernetes' CEL has this, and the library's has not.
  .registerOperator('optional == optional', (a: Optional, b: Optional) =>
    isDeepStrictEqual(a.orValue(undefined), b.orValue(undefined)),
  );
const programs = new Map<string, (variables: object) => unknown>();

/** Undefined if it cannot be evaluated, as when it calls one of Kubernetes' own functions. */
export function holds(expression: string, variables: object): boolean | undefined {
  try {
    const program = programs.get(expression) ?? environment.parse(expression);
    programs.set(expression, program);
    return program(variables) === true;
  } catch {
    return undefined;
  }
}
