// Parses the replies of Ray's Serve API. A container wrote them, so no error here quotes one.
import type { RayServiceStatus } from '@headway-k8s/api';
import Type, { type Static } from 'typebox';
import { schemaErrors } from '@headway-k8s/core';
import { orNull, parse, type DashboardReply } from './replies.js';

export type Applications = NonNullable<RayServiceStatus['applicationStatuses']>;

export interface ServeReport {
  readonly applications: Applications;
  /** Whether the head's Serve proxy is healthy. Undefined in a report that is recalled. */
  readonly hasHeadProxy?: boolean;
}

// These bounds keep the status of two clusters well within the size of an object.
const MAX_ENTRIES = 1000;
const MAX_NAME_LENGTH = 128;
const MAX_MESSAGE_LENGTH = 8192;
const MAX_LENGTH_OF_ALL_MESSAGES = 100_000;

const named = <Schema extends Type.TSchema>(schema: Schema) => Type.Record(Type.String(), schema);
const state = { status: Type.String({ pattern: '^\\w{1,32}$' }), message: orNull(Type.String()) };

const details = Type.Object({
  applications: named(Type.Object({ ...state, deployments: orNull(named(Type.Object(state))) })),
  controller_info: orNull(Type.Object({ node_id: orNull(Type.String()) })),
  proxies: orNull(named(Type.Object({ status: Type.String() }))),
});

/** Cuts the middle out of a text that is too long, as a traceback ends with its cause. */
export function abridged(text: string, maxLength = MAX_MESSAGE_LENGTH): string {
  const part = Math.floor(maxLength / 2) - 2;
  const cut = text.length > maxLength ? `${text.slice(0, part)}...${text.slice(-part)}` : text;
  // The API server would replace half a character, and the status would never be as it was written.
  return Buffer.from(cut).toString();
}

export function readServe(reply: DashboardReply): ServeReport {
  if (reply.status !== 200) throw new Error(`it answers ${reply.status}`);
  const body = parse(reply.text);
  if (schemaErrors(details, body).length > 0) throw new Error('its answer does not describe Serve');
  const { applications, controller_info: controller, proxies } = body as Static<typeof details>;

  const all = Object.values(applications).flatMap((one) => [
    one,
    ...Object.values(one.deployments ?? {}),
  ]);
  if (all.length > MAX_ENTRIES)
    throw new Error(`it has more than ${MAX_ENTRIES} applications and deployments`);
  const share = MAX_LENGTH_OF_ALL_MESSAGES / all.filter(({ message }) => message).length;
  const stateOf = ({ status, message }: (typeof all)[number]) => ({
    status,
    message: message ? abridged(message, Math.min(share, MAX_MESSAGE_LENGTH)) : undefined,
  });
  const mapNamed = <From, To>(map: Record<string, From>, convert: (value: From) => To) =>
    Object.fromEntries(
      Object.entries(map).map(([name, value]) => [
        abridged(name || 'default', MAX_NAME_LENGTH),
        convert(value),
      ]),
    );

  return {
    applications: mapNamed(applications, (one) => ({
      ...stateOf(one),
      serveDeploymentStatuses:
        Object.keys(one.deployments ?? {}).length > 0
          ? mapNamed(one.deployments ?? {}, stateOf)
          : undefined,
    })),
    // Serve's controller always runs on the head, and proxies are listed by node.
    hasHeadProxy: proxies?.[controller?.node_id ?? '']?.status === 'HEALTHY',
  };
}
