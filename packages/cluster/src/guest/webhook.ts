import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { ConfigMap, defineKind, Namespace } from '@headway-k8s/core';
import { createAuthority, issueCertificate, messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { LOOPBACK } from '../network/ports.js';
import type { GuestSettings } from '../supervisor-protocol.js';
import { OWN_NAMESPACE, SIMULATE_LABEL } from './marks.js';
import { steeringPatch } from './steering.js';
import { until } from './until.js';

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
    ? steeringPatch(object.spec)
    : [{ op: 'add', path: '/data', value: { reached: '' } }];
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid, allowed: true, patchType: 'JSONPatch', patch: base64(JSON.stringify(patch)) },
  };
}

/** Gives the configuration's `clientConfig`. */
async function serve({ port, address }: GuestSettings['webhook']): Promise<object> {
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

/** On someone's cluster, those that ask. On our own, all but the system's. */
async function steeredNamespaces(client: ApiClient, { visit }: GuestSettings): Promise<object> {
  if (visit) return { matchLabels: { [SIMULATE_LABEL]: 'true' } };
  const names = (await client.list(Namespace)).items.map(({ metadata }) => metadata.name);
  const values = names.filter((name) => name !== 'default');
  return { matchExpressions: [{ key: NAME_LABEL, operator: 'NotIn', values }] };
}

/**
 * Steers Pods to the simulated Nodes, if there are to be any. Resolves once the API server has
 * called it, which also shows that it can reach the operators' webhooks.
 */
export async function startWebhook(client: ApiClient, settings: GuestSettings): Promise<void> {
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
    ...(settings.nodes ? [onCreate('pods', await steeredNamespaces(client, settings))] : []),
  ];
  const configuration = { metadata: { name: NAME }, webhooks };
  await client.create(MutatingWebhookConfiguration, configuration);

  const unreachable = `The API server cannot reach this machine at ${settings.webhook.address}, as the operators' webhooks need. For an existing cluster, name the host address at which it can`;
  const metadata = { name: 'probe', namespace: OWN_NAMESPACE, labels: PROBE };
  await until(unreachable, async () => {
    const { data } = await client
      .create(ConfigMap, { metadata }, { dryRun: true })
      .catch((error: unknown) => {
        throw new UserError(`${unreachable}: ${messageOf(error)}`);
      });
    return data;
  });
}
