// The API server admits by its own cache of the webhook configurations, which is a moment behind.
// That cache takes changes in order, so once a later marker applies, every earlier change does too.
import { randomBytes } from 'node:crypto';
import { Namespace } from '@headway-k8s/core';
import { CONFIGURATIONS, messageOf } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { OWN_NAMESPACE } from './external/labelling-client.js';
import { pollUntil } from './external/poll.js';

const MARKER_LABEL = 'headway.dev/marker';

/** Refuses the Namespaces that have this label. Its condition throws, so nothing is ever called. */
const refusing = (name: string) => ({
  name: 'marker.headway.dev',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  failurePolicy: 'Fail' as const,
  clientConfig: { service: { name, namespace: OWN_NAMESPACE } },
  rules: [
    { apiGroups: [''], apiVersions: ['v1'], resources: ['namespaces'], operations: ['CREATE'] },
  ],
  objectSelector: { matchLabels: { [MARKER_LABEL]: name } },
  matchConditions: [{ name: 'throws', expression: `object.metadata.labels['${name}'] == ''` }],
});

function isRefused(client: ApiClient, name: string): Promise<boolean> {
  const metadata = { generateName: 'probe-', labels: { [MARKER_LABEL]: name } };
  return client.create(Namespace, { metadata }, { dryRun: true }).then(
    () => false,
    (error: unknown) => {
      if (messageOf(error).includes(name)) return true;
      throw error;
    },
  );
}

/** Resolves once the API server admits by the webhook configurations as they were at the call. */
export async function untilWebhooksApply(client: ApiClient): Promise<void> {
  const failure = 'The API server does not apply new webhook configurations';
  await Promise.all(
    CONFIGURATIONS.map(async (kind) => {
      const name = `headway-marker-${randomBytes(6).toString('hex')}`;
      await client.create(kind, { metadata: { name }, webhooks: [refusing(name)] });
      await pollUntil(failure, () => isRefused(client, name)).finally(() =>
        client.delete(kind, { name }),
      );
    }),
  );
}
