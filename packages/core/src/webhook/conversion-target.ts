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

/**
 * The `spec.conversion` that reaches this operator as its admission webhooks do. Undefined while
 * another server converts the kind and is trusted to, as two keepers would overwrite each other.
 */
export function conversionFor(
  { spec }: CustomResourceDefinition,
  own: ClientConfig,
  caBundle: string,
): CustomResourceDefinition['spec']['conversion'] {
  const current = spec.conversion?.webhook?.clientConfig;
  if (current?.caBundle && hostOf(current) !== hostOf(own)) return undefined;
  const target = own.service
    ? { service: { ...own.service, path: CONVERSION_PATH } }
    : { url: new URL(CONVERSION_PATH, own.url).href };
  return {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: { ...target, caBundle } },
  };
}
