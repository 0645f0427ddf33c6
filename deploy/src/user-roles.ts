import { crds, VISIBILITY_GROUP, type OperatorName } from '@headway-k8s/api';
import { QUOTA_SUBRESOURCE } from '@headway-k8s/jobs';
import { rulesOf, type Grant, type Rule } from './rights.js';

const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch', 'delete', 'deletecollection'];
const VISIBLE = [
  'clusterqueues/pendingworkloads',
  'localqueues/pendingworkloads',
  `localqueues/${QUOTA_SUBRESOURCE}`,
];

/** No role writes a status: a Workload's is what holds quota. */
export function userRolesOf(name: OperatorName, grants: readonly Grant[]): Record<string, Rule[]> {
  const lease = grants
    .flatMap(({ rights }) => rights)
    .filter(({ resource, verb }) => resource === 'leases' && verb === 'get');
  const kinds = crds([name]).map(({ spec }) => spec);
  const rightsOver = (verbs: readonly string[], subresource?: 'status' | 'scale') =>
    kinds
      .filter(({ versions }) => !subresource || versions[0]?.subresources?.[subresource])
      .flatMap(({ group, names }) => {
        const resource = [names.plural, subresource].filter(Boolean).join('/');
        return verbs.map((verb) => ({ group, resource, verb }));
      });
  const visible = (name === 'queue' ? VISIBLE : []).map((resource) => ({
    group: VISIBILITY_GROUP,
    resource,
    verb: 'get',
  }));
  const read = [...rightsOver(READ), ...rightsOver(['get'], 'status'), ...visible, ...lease];
  const write = [...read, ...rightsOver(WRITE), ...rightsOver(['get', 'update', 'patch'], 'scale')];
  const isNamespaced = ({ resource }: { resource: string }) =>
    !kinds.some(({ names, scope }) => names.plural === resource && scope === 'Cluster');
  return {
    viewer: rulesOf(read),
    // Whoever could edit a queue or a Workload could put their own job first.
    user: rulesOf(name === 'queue' ? read : [...read, ...write.filter(isNamespaced)]),
    admin: rulesOf(write),
    leaseReader: rulesOf(lease),
  };
}
