// What the devices that a Pod claims take of quota, as in Kueue's pkg/dra.
import { byName, defineKind, maxAmounts, ONE, sumAmounts } from '@headway-k8s/core';
import type { Amounts, KubeObject, Use, View, Wait } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';

interface DeviceRequest {
  readonly deviceClassName: string;
  readonly allocationMode?: string;
  readonly count?: number;
  readonly adminAccess?: boolean;
}

interface ResourceClaimTemplate extends KubeObject {
  readonly spec?: {
    readonly spec?: {
      readonly devices?: {
        readonly requests?: readonly {
          readonly exactly?: DeviceRequest;
          readonly firstAvailable?: readonly DeviceRequest[];
        }[];
      };
    };
  };
}

interface DeviceClass extends KubeObject {
  readonly spec?: { readonly extendedResourceName?: string };
}

const API = { group: 'resource.k8s.io', version: 'v1' };
const ResourceClaimTemplate = defineKind<ResourceClaimTemplate>({
  ...API,
  kind: 'ResourceClaimTemplate',
  plural: 'resourceclaimtemplates',
  namespaced: true,
});
const DeviceClass = defineKind<DeviceClass>({
  ...API,
  kind: 'DeviceClass',
  plural: 'deviceclasses',
  namespaced: false,
});

export const DEVICE_USES: readonly Use[] = [
  { kind: ResourceClaimTemplate, watch: true },
  { kind: DeviceClass, watch: true },
];

/**
 * The classes that connect a Pod to others: NVLink channels, RDMA and network interfaces. They take
 * no quota unless they are mapped. Any other class may be an accelerator, and must not go uncharged.
 */
const NETWORK_CLASS =
  /(^|[.-])(compute-domain|m?rdma|dranet|net|network|networking|efa|sriov\w*|infiniband)($|[.-])/;

function mappedName(deviceClass: string, { resources }: QueueSettings): string | undefined {
  return resources.deviceClassMappings.find(({ deviceClassNames }) =>
    deviceClassNames.includes(deviceClass),
  )?.name;
}

/** What one request takes, or why that cannot be told, as the end of a sentence. */
function chargeOf(request: DeviceRequest, settings: QueueSettings, view: View): Amounts | string {
  const { deviceClassName: name, allocationMode, count = 1, adminAccess } = request;
  const spec = view.spec(DeviceClass, { name });
  if (!spec) return `asks for DeviceClass ${name}, which does not exist`;
  const resource = mappedName(name, settings) ?? spec.extendedResourceName;
  // Admin access shares a device with whoever has it.
  if (adminAccess || (!resource && NETWORK_CLASS.test(name))) return new Map();
  if (!resource)
    return `asks for DeviceClass ${name}, which is not in resources.deviceClassMappings`;
  if (allocationMode === 'All')
    return `asks for all devices of ${name}, which is no number that quota could hold`;
  return new Map([[resource, BigInt(count) * ONE]]);
}

/** What the claims that are made from these templates take. */
export function claimedDevices(
  namespace: string,
  templates: readonly string[],
  settings: QueueSettings,
  view: View,
): Amounts | Wait {
  const charges: Amounts[] = [];
  for (const name of templates) {
    const unusable = (why: string): Wait => ({
      reason: 'ResourceClaimNotUsable',
      message: `ResourceClaimTemplate ${name} ${why}.`,
      blockers: [{ kind: ResourceClaimTemplate.kind, namespace, name }],
    });
    if (view.notInstalled(ResourceClaimTemplate))
      return unusable(`cannot exist, as the cluster does not serve ${API.group}/${API.version}`);
    const template = view.spec(ResourceClaimTemplate, { namespace, name });
    if (!template) return unusable('does not exist');
    for (const { exactly, firstAvailable = [] } of template.spec?.devices?.requests ?? []) {
      const choices = (exactly ? [exactly] : firstAvailable).map((one) =>
        chargeOf(one, settings, view),
      );
      const why = choices.find((choice) => typeof choice === 'string');
      if (why) return unusable(why);
      // The scheduler chooses among alternatives only after admission, so each must have its quota.
      charges.push(maxAmounts(choices as Amounts[]));
    }
  }
  return sumAmounts(charges);
}

/** Charges an extended resource that a mapped DeviceClass provides under the mapping's name. */
export function withMappedNames(requests: Amounts, settings: QueueSettings, view: View): Amounts {
  if (settings.resources.deviceClassMappings.length === 0 || view.notInstalled(DeviceClass))
    return requests;
  const names = new Map(
    view
      .list(DeviceClass)
      .toSorted(byName)
      .flatMap(({ metadata, spec }) => {
        const mapped = mappedName(metadata.name, settings);
        return mapped && spec?.extendedResourceName
          ? [[spec.extendedResourceName, mapped] as const]
          : [];
      }),
  );
  return sumAmounts(
    [...requests].map(([resource, amount]) => new Map([[names.get(resource) ?? resource, amount]])),
  );
}

/** A template's spec cannot be edited, so only one made at or after this time may differ from then. */
export function hasNewerTemplate(
  namespace: string,
  templates: readonly string[],
  since: string,
  view: View,
): boolean {
  if (view.notInstalled(ResourceClaimTemplate)) return false;
  return templates.some(
    (name) =>
      (view.get(ResourceClaimTemplate, { namespace, name })?.metadata.creationTimestamp ?? '') >=
      since,
  );
}
