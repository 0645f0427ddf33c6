import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { ConfigMap, defineKind, Namespace } from '@headway-k8s/core';
import { createAuthority, issueCertificate, messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { LOOPBACK } from '../network/ports.js';
import type { ExternalSettings } from '../supervisor-protocol.js';
import { OWN_NAMESPACE, SIMULATE_LABEL } from './labelling-client.js';
import { placementPatch } from './pod-placement.js';
import { pollUntil } from './poll.js';

const NAME = 'headway-guest';
const NAME_LABEL = 'kubernetes.io/metadata.name';
const PROBE = { 'simulate.headway.dev/probe': 'true' };

const MutatingWebhookConfiguration = defineKind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  kind: 'MutatingWebhookConfiguration',
  plural: 'mutatingwebhookconfigurations',
  namespaced: false,
});

interface Review {
  readonly request: { readonly uid: string; readonly object: { readonly spec?: object } };
}

const base64 = (text: string) => Buffer.from(text).toString('base64');

function answer({ request: { uid, object } }: Review): object {
  const patch = object.spec
    ? placementPatch(object.spec)
    : [{ op: 'add', path: '/data', value: { reached: '' } }];
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid, allowed: true, patchType: 'JSONPatch', patch: base64(JSON.stringify(patch)) },
  };
}

/** Starts the webhook server, and returns the `clientConfig` that points to it. */
async function serve({ port, address }: ExternalSettings['webhook']): Promise<object> {
  const url = `https://${address}/`;
  const subject = { commonName: NAME, days: 365 };
  const authority = await createAuthority({ ...subject, commonName: `${NAME}-authority` });
  const tls = await issueCertificate(authority, { ...subject, hosts: [new URL(url).hostname] });
  const server = createServer(tls, (request, response) => {
    json(request)
      .then((review) => JSON.stringify(answer(review as Review)))
      .then(
        (body) => response.writeHead(200, { 'Content-Type': 'application/json' }).end(body),
        () => response.writeHead(400).end(),
      );
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return { url, caBundle: base64(authority.cert) };
}

/**
 * Selects the namespaces whose Pods are simulated: on an existing cluster those that opt in, and on
 * a new one all but the system's.
 */
async function simulatedNamespaceSelector(
  client: ApiClient,
  { runId }: ExternalSettings,
): Promise<object> {
  if (runId) return { matchLabels: { [SIMULATE_LABEL]: 'true' } };
  const names = (await client.list(Namespace)).items.map(({ metadata }) => metadata.name);
  const values = names.filter((name) => name !== 'default');
  return { matchExpressions: [{ key: NAME_LABEL, operator: 'NotIn', values }] };
}

/**
 * Starts the webhook that sends Pods to the simulated Nodes, if there are any. Resolves once the
 * API server has called it, which proves that the operators' webhooks are reachable too.
 */
export async function startWebhook(client: ApiClient, settings: ExternalSettings): Promise<void> {
  const clientConfig = await serve(settings.webhook);
  const onCreate = (resource: string, namespaceSelector: object, objectSelector?: object) => ({
    name: `${resource}.simulate.headway.dev`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    rules: [
      { apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: ['CREATE'] },
    ],
    clientConfig,
    namespaceSelector,
    objectSelector,
  });
  const own = { matchLabels: { [NAME_LABEL]: OWN_NAMESPACE } };
  const webhooks = [
    onCreate('configmaps', own, { matchLabels: PROBE }),
    ...(settings.nodes
      ? [onCreate('pods', await simulatedNamespaceSelector(client, settings))]
      : []),
  ];
  const configuration = { metadata: { name: NAME }, webhooks };
  await client.create(MutatingWebhookConfiguration, configuration);

  const unreachable = `The API server cannot reach this machine at ${settings.webhook.address}, as the operators' webhooks need. For an existing cluster, name the host address at which it can`;
  const metadata = { name: 'probe', namespace: OWN_NAMESPACE, labels: PROBE };
  await pollUntil(unreachable, async () => {
    const { data } = await client
      .create(ConfigMap, { metadata }, { dryRun: true })
      .catch((error: unknown) => {
        throw new UserError(`${unreachable}: ${messageOf(error)}`);
      });
    return data;
  });
}
