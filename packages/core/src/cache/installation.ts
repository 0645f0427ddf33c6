import type { NotInstalled } from '../decision/view.js';
import { CustomResourceDefinition } from '../objects/built-in-kinds.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { ApiClient } from '../transport/api-client.js';

export const crdSelection = (kind: Kind) => ({ fields: { 'metadata.name': resourceOf(kind) } });

export function crdMissing(kind: Kind): NotInstalled {
  return { reason: 'CRDNotInstalled', message: `the CRD ${resourceOf(kind)} is not installed` };
}

/** A version that is a kind of its own has no objects where it is not served, as if it had no CRD. */
export const whyNotServed = ({ includes }: Kind): NotInstalled['reason'] =>
  includes ? 'CRDNotInstalled' : 'VersionNotServed';

/** Finds out from a kind's CRD why the kind answers 404, and the version to watch that CRD from. */
export async function inspectCrd(
  client: ApiClient,
  kind: Kind,
  signal: AbortSignal,
): Promise<{ notInstalled: NotInstalled | undefined; resourceVersion: string }> {
  const { items, resourceVersion } = await client.list(CustomResourceDefinition, {
    ...crdSelection(kind),
    signal,
  });
  const [crd] = items;
  if (!crd) return { notInstalled: crdMissing(kind), resourceVersion };

  const served = crd.spec.versions.filter((version) => version.served).map(({ name }) => name);
  if (served.includes(kind.version)) return { notInstalled: undefined, resourceVersion };
  const message = `the CRD ${resourceOf(kind)} does not serve ${kind.version}; it serves ${served.join(', ') || 'nothing'}`;
  return { notInstalled: { reason: whyNotServed(kind), message }, resourceVersion };
}
