import { expect } from '@jest/globals';
import { Event, Pod } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { run } from '../harness/run.js';

export const namespace = 'default';

/** Ways to make and look at Pods, on a cluster that starts later. */
export function podsOn(cluster) {
  const get = (name) => cluster().client.get(Pod, { namespace, name });
  const kubectlFlags = () => {
    const { kubeconfig, stateDirectory } = cluster();
    return ['--kubeconfig', kubeconfig, '--cache-dir', `${stateDirectory}/cache`];
  };
  return {
    get,
    create: (name, spec = {}, metadata = {}) =>
      cluster().client.create(Pod, {
        metadata: { namespace, name, ...metadata },
        spec: { restartPolicy: 'Never', containers: [container('main')], ...spec },
      }),
    remove: (name, options = {}) => cluster().client.delete(Pod, { namespace, name }, options),
    /** Gives the Pod once its status has these fields. */
    reaches: (name, status) =>
      eventually(async () => {
        const pod = await get(name);
        expect(pod?.status).toMatchObject(status);
        return pod;
      }),
    warnings: async (name) => {
      const fields = { 'involvedObject.name': name, type: 'Warning' };
      const { items } = await cluster().client.list(Event, { namespace, fields });
      return items.map(({ reason, message }) => `${reason}: ${message}`);
    },
    kubectlFlags,
    kubectl: (...args) => run(cluster().kubectl, [...kubectlFlags(), ...args]),
  };
}

const webSockets = (on) => ({
  KUBECTL_REMOTE_COMMAND_WEBSOCKETS: String(on),
  KUBECTL_PORT_FORWARD_WEBSOCKETS: String(on),
});
/** The variables that choose each of kubectl's protocols for exec and port-forward. */
export const PROTOCOLS = [
  ['WebSockets', webSockets(true)],
  ['SPDY', webSockets(false)],
];

export const container = (name, more = {}) => ({ name, image: 'none', ...more });
export const shell = (name, script, more = {}) =>
  container(name, { command: ['sh', '-c', script], ...more });
export const conditionOf = (pod, type) => pod.status.conditions.find((c) => c.type === type);
