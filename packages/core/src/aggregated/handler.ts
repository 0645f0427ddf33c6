// This folder serves an operator's aggregated APIs, beside its webhooks. This file answers requests.
import type { Caches } from '../cache/caches.js';
import type { AggregatedApi } from '../decision/aggregated-api.js';
import type { View } from '../decision/view.js';
import type { Reply } from '../http/server.js';
import { Blocked, Fetcher } from '../runtime/fetcher.js';
import { TrackedView, type ViewSources } from '../runtime/tracked-view.js';
import type { Environment } from '../transport/environment.js';

const ROUTE = /^(?:\/namespaces\/([^/]+))?\/([^/]+)\/([^/]+)\/([^/]+)$/;

const json = (code: number, body: object): Reply => ({
  code,
  body: JSON.stringify(body),
  contentType: 'application/json',
});

export const failure = (code: number, reason: string, message: string): Reply =>
  json(code, {
    apiVersion: 'v1',
    kind: 'Status',
    metadata: {},
    status: 'Failure',
    code,
    reason,
    message,
  });

const groupVersionOf = ({ group, version }: AggregatedApi) => `${group}/${version}`;

function discoveryOf(api: AggregatedApi): Reply {
  const resources = api.subresources.flatMap(({ of, name, kind }, index) => {
    const { plural, namespaced } = of;
    const isFirst = api.subresources.findIndex((other) => other.of === of) === index;
    return [
      ...(isFirst
        ? [{ name: plural, singularName: '', namespaced, kind: of.kind, verbs: [] }]
        : []),
      { name: `${plural}/${name}`, singularName: '', namespaced, kind, verbs: ['get'] },
    ];
  });
  return json(200, {
    apiVersion: 'v1',
    kind: 'APIResourceList',
    groupVersion: groupVersionOf(api),
    resources,
  });
}

/** `url` is the path and the query of a GET whose caller has been authenticated. */
export function answerAggregated(apis: readonly AggregatedApi[], url: string, view: View): Reply {
  const { pathname, searchParams: query } = new URL(url, 'https://localhost');
  const api = apis.find((one) => `${pathname}/`.startsWith(`/apis/${groupVersionOf(one)}/`));
  const rest = api && pathname.slice(`/apis/${groupVersionOf(api)}`.length);
  if (api && rest === '') return discoveryOf(api);

  const [, namespace, plural, name = '', subresource] = ROUTE.exec(rest ?? '') ?? [];
  const served = api?.subresources.find(
    ({ of, name }) =>
      of.plural === plural && name === subresource && of.namespaced === (namespace !== undefined),
  );
  if (!api || !served)
    return failure(404, 'NotFound', 'the server could not find the requested resource');
  try {
    const answer = served.get({ namespace, name, query }, view);
    if (typeof answer === 'string') return failure(400, 'BadRequest', answer);
    if (!answer)
      return failure(
        404,
        'NotFound',
        `${served.of.plural}.${api.group} ${JSON.stringify(name)} not found`,
      );
    return json(200, {
      apiVersion: groupVersionOf(api),
      kind: served.kind,
      metadata: {},
      ...answer,
    });
  } catch (error) {
    if (error instanceof Blocked) return failure(503, 'ServiceUnavailable', error.wait.message);
    throw error;
  }
}

/** A view of the caches alone. An API polls nothing and has planned no write, so it needs no more. */
export function readOnlyView(environment: Environment, caches: Caches): View {
  return new TrackedView(
    { ...environment, caches } as ViewSources,
    new Fetcher(environment, caches),
  );
}
