// The servers that the API server calls for an operator's kinds, and whether anything is behind them.
import { CustomResourceDefinition, Service, trueCondition } from '@headway-k8s/core';
import type { Condition, Kind, KubeObject } from '@headway-k8s/core';
import { builtIn, CONFIGURATIONS, type ClientConfig } from '@headway-k8s/core/internal';
import { counted, refOf, resourceName } from '@headway-k8s/inspect';
import type { Finding } from './report.js';
import type { DoctorContext } from './context.js';

interface EndpointSlice extends KubeObject {
  readonly endpoints?: readonly { readonly conditions?: { readonly ready?: boolean } }[] | null;
}

interface APIService extends KubeObject {
  readonly spec: { readonly group?: string; readonly service?: ClientConfig['service'] };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

const EndpointSlice = builtIn<EndpointSlice>(
  'discovery.k8s.io',
  'EndpointSlice',
  'endpointslices',
  'Namespaced',
);
const APIService = builtIn<APIService>(
  'apiregistration.k8s.io',
  'APIService',
  'apiservices',
  'Cluster',
);

interface Backend {
  readonly words: string;
  readonly isDown: boolean;
}

/** The server is never called from here, as only the API server may be able to reach it. */
async function backendOf(
  context: DoctorContext,
  { service, url = '' }: ClientConfig,
): Promise<Backend> {
  if (!service) return { words: URL.parse(url)?.origin ?? url, isDown: false };
  const { namespace, name } = service;
  const [services, slices] = await Promise.all([
    context.list(Service, { namespace, fields: { 'metadata.name': name } }),
    context.list(EndpointSlice, {
      namespace,
      labels: { matchLabels: { 'kubernetes.io/service-name': name } },
    }),
  ]);
  const title = `the Service ${namespace}/${name}`;
  const [found] = services.found;
  if (!found && !services.unseen) return { words: `${title}, which does not exist`, isDown: true };
  if (!found || slices.unseen || found.spec?.type === 'ExternalName')
    return { words: title, isDown: false };
  const isUp = slices.found.some(({ endpoints }) =>
    endpoints?.some(({ conditions }) => conditions?.ready !== false),
  );
  return { words: `${title}, which ${isUp ? 'is up' : 'has no ready Pod'}`, isDown: !isUp };
}

function finding(object: KubeObject, message: string, harm: string | false): Finding {
  return {
    level: harm ? 'problem' : 'note',
    about: 'webhook',
    object: refOf(object),
    message: harm ? `${message}. ${harm}.` : `${message}.`,
  };
}

/**
 * Webhooks are recognised by their paths, since a chart may rename a configuration and a policy
 * engine may have the same rules.
 */
function isPathFor({ service, url = '' }: ClientConfig, { group, kind }: Kind): boolean {
  const path = service?.path ?? URL.parse(url)?.pathname ?? '';
  const pattern = `^/(mutate|validate)-${group.replaceAll('.', '-')}-v\\w+-${kind.toLowerCase()}$`;
  return new RegExp(pattern).test(path);
}

async function admissionFindings(
  context: DoctorContext,
  kinds: readonly Kind[],
  others: readonly Kind[],
) {
  const listings = await Promise.all(CONFIGURATIONS.map((kind) => context.list(kind)));
  const findings = listings
    .flatMap(({ found }) => found)
    .map(async (configuration) => {
      const { webhooks = [] } = configuration;
      const entryFor = (some: readonly Kind[]) =>
        webhooks.find(({ clientConfig }) => some.some((kind) => isPathFor(clientConfig, kind)));
      const entry = entryFor(kinds);
      if (!entry || entryFor(others)) return [];
      const { words, isDown } = await backendOf(context, entry.clientConfig);
      const blocks = isDown && webhooks.some(({ failurePolicy }) => failurePolicy !== 'Ignore');
      const message = `${counted(webhooks.length, 'webhook')} at ${words}`;
      return [finding(configuration, message, blocks && 'What they match is refused')];
    });
  return (await Promise.all(findings)).flat();
}

async function conversionFindings(context: DoctorContext, kind: Kind): Promise<Finding[]> {
  if (context.connection.discovery.notInstalled(kind)) return [];
  const fields = { 'metadata.name': resourceName(kind) };
  const [crd] = (await context.list(CustomResourceDefinition, { fields })).found;
  const target = crd?.spec.conversion?.webhook?.clientConfig;
  if (!crd || !target) return [];
  const { words, isDown } = await backendOf(context, target);
  return [
    finding(
      crd,
      `Converted by ${words}`,
      isDown && 'Only the version that an object is stored in can be read',
    ),
  ];
}

async function apiServiceFindings(
  context: DoctorContext,
  kinds: readonly Kind[],
): Promise<Finding[]> {
  const isOurs = ({ spec }: APIService) =>
    kinds.some(({ group }) => spec.group === `visibility.${group}`);
  return (await context.list(APIService)).found.filter(isOurs).map((one) => {
    const isUp = trueCondition(one.status?.conditions, 'Available');
    const message = `${isUp ? 'Available' : 'Not available'}. Headway does not serve it, so delete it with upstream's operator`;
    return finding(one, message, !isUp && 'Until then no namespace can be deleted');
  });
}

/**
 * A configuration that also has webhooks for `others` is their operator's: the queue's covers every
 * kind of job.
 */
export async function webhookFindings(
  context: DoctorContext,
  kinds: readonly Kind[],
  others: readonly Kind[],
): Promise<Finding[]> {
  const all = await Promise.all([
    admissionFindings(context, kinds, others),
    ...kinds.map((kind) => conversionFindings(context, kind)),
    apiServiceFindings(context, kinds),
  ]);
  return all.flat();
}
