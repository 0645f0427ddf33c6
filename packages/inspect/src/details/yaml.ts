import { renderJson } from '@headway-k8s/core/internal';
import { stringify } from 'yaml';
import type { Connection } from '../cluster/connection.js';
import { readTarget, type Target } from '../cluster/target.js';

/** As `kubectl get -o yaml` shows it: without `managedFields`, and in the YAML that kubectl reads. */
export async function readYaml(connection: Connection, target: Target): Promise<string> {
  const { object } = await readTarget(connection, target);
  const shown = { ...object, metadata: { ...object.metadata, managedFields: undefined } };
  const style = {
    version: '1.1',
    indentSeq: false,
    lineWidth: 0,
    aliasDuplicateObjects: false,
  } as const;
  return renderJson(shown, (copy) => stringify(copy, style));
}
