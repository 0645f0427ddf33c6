export function programName(operator: string): string {
  return `headway-${operator}-operator`;
}

/** Names an instance's ServiceAccount, roles and webhook configurations. */
export function instanceName(operator: string, servedNamespace: string | undefined): string {
  return servedNamespace ? `${programName(operator)}-${servedNamespace}` : programName(operator);
}
