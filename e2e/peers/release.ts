import { readDocuments } from '@headway-k8s/core/internal';
import type { ShippedName } from '../harness/operator-under-test.js';
import { peerFile } from './setting.js';

/** The peers that one of our operators replaces besides its namesake. */
const REPLACED_BY = { mpi: 'training', trainer: 'training' } as const;

/** A peer is upstream's counterpart of one of our operators, and most go by that one's name. None replaces `lws`. */
export type PeerName = ShippedName | keyof typeof REPLACED_BY | 'lws';

export const operatorFor = (name: PeerName): ShippedName => REPLACED_BY[name] ?? name;

export const binaryOf = (name: PeerName) => peerFile(`bin/${name}`);

/** The objects of upstream's install manifest. */
export async function releaseOf(name: PeerName) {
  const documents = await readDocuments(peerFile(`manifests/${name}.yaml`));
  return documents.map(({ value }) => value);
}

export const isCrd = ({ kind }) => kind === 'CustomResourceDefinition';

export const isWebhookConfiguration = ({ kind }) => kind.endsWith('WebhookConfiguration');

/** For a cluster's start, so that its garbage collector knows them. Installing a peer adds their conversion. */
export async function peerCrds(...names: PeerName[]) {
  const objects = (await Promise.all(names.map(releaseOf))).flat();
  return objects
    .filter(isCrd)
    .map((crd) => ({ ...crd, spec: { ...crd.spec, conversion: undefined } }));
}

function webhookServicesIn(object) {
  if (isWebhookConfiguration(object))
    return object.webhooks.map(({ clientConfig }) => clientConfig.service);
  const converter = isCrd(object) && object.spec.conversion?.webhook?.clientConfig.service;
  return converter ? [converter] : [];
}

/**
 * The release, with its webhooks' Service made an alias of loopback. The API server still checks the
 * Service's name, so the certificate that the peer makes for itself is good.
 */
export function onLoopback(release, webhookPort: number) {
  const objects = structuredClone(release);
  const references = objects.flatMap(webhookServicesIn);
  for (const reference of references) reference.port = webhookPort;
  const aliases = objects.filter(
    ({ kind, metadata }) =>
      kind === 'Service' && references.some(({ name }) => name === metadata.name),
  );
  for (const alias of aliases) alias.spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  // Nothing serves the other Services, and an APIService that is down blocks deleting namespaces.
  return objects.filter(
    (object) => aliases.includes(object) || !['Service', 'APIService'].includes(object.kind),
  );
}
