// Where the API server sends a CRD's conversions.
import type {
  CustomResourceDefinition,
  ValidatingWebhookConfiguration,
} from '../objects/built-in-kinds.js';
import { CONVERSION_PATH } from './convert.js';

export type ClientConfig = NonNullable<
  ValidatingWebhookConfiguration['webhooks']
>[number]['clientConfig'];

export function hostOf({ service, url = '' }: ClientConfig): string {
  return service
    ? `${service.name}.${service.namespace}.svc`
    : new URL(url).hostname.replace(/^\[|\]$/g, '');
}

export function atPath({ service, url }: ClientConfig, path: string): ClientConfig {
  return service ? { service: { ...service, path } } : { url: new URL(path, url).href };
}

/**
 * The `spec.conversion` that points at this operator. Undefined while another server with a
 * `caBundle` converts the kind, since the two would overwrite each other.
 */
export function conversionFor(
  { spec }: CustomResourceDefinition,
  own: ClientConfig,
  caBundle: string,
): CustomResourceDefinition['spec']['conversion'] {
  const current = spec.conversion?.webhook?.clientConfig;
  if (current?.caBundle && hostOf(current) !== hostOf(own)) return undefined;
  const target = atPath(own, CONVERSION_PATH);
  return {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: { ...target, caBundle } },
  };
}
