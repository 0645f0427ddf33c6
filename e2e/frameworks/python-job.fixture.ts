import { readFileSync } from 'node:fs';
import { ConfigMap, Pod } from '@headway-k8s/core';
import { eventually, type World } from '../harness/index.js';

/** Importing a framework takes long on a busy machine. */
export const PATIENCE_MS = 180_000;

export const programUrl = (file: string) => new URL(`programs/${file}`, import.meta.url);

/** A namespace in which a job runs one of `programs/`. These report in lines of JSON. */
export async function stage(world: World, file: string) {
  const { client } = world;
  const namespace = await world.namespace();
  await client.create(ConfigMap, {
    metadata: { namespace, name: 'program' },
    data: { 'main.py': readFileSync(programUrl(file), 'utf8') },
  });

  const logOf = (pod: string) => world.kubectl('logs', pod, '--namespace', namespace);

  async function allLogs() {
    const { items } = await client.list(Pod, { namespace });
    const logs = items.map(
      async ({ metadata: { name } }) => `--- ${name}\n${await logOf(name).catch(String)}`,
    );
    return (await Promise.all(logs)).join('\n');
  }

  /** Like `eventually`, but a failure comes with every Pod's log. */
  const until = (check) =>
    eventually(check, PATIENCE_MS).catch(async (cause) => {
      throw new Error(`${cause.message}\n${await allLogs()}`);
    });

  return {
    namespace,
    until,

    template: (name: string, launcher: string, { env = [], hostPath = undefined } = {}) => ({
      spec: {
        containers: [
          {
            name,
            image: 'python',
            command: [launcher, '/program/main.py'],
            env,
            volumeMounts: [
              { name: 'program', mountPath: '/program' },
              ...(hostPath ? [{ name: 'shared', mountPath: '/shared' }] : []),
            ],
          },
        ],
        volumes: [
          { name: 'program', configMap: { name: 'program' } },
          ...(hostPath ? [{ name: 'shared', hostPath: { path: hostPath } }] : []),
        ],
      },
    }),

    async reportsOf(pod: string) {
      const lines = (await logOf(pod)).split('\n');
      return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
    },

    async succeeds(kind, name: string) {
      const ending = await until(async () => {
        const { conditions = [] } = (await world.read(kind, { namespace, name })).status ?? {};
        const found = conditions.find(
          ({ type, status }) => ['Succeeded', 'Failed'].includes(type) && status === 'True',
        );
        if (!found) throw new Error(`${name} has not ended: ${JSON.stringify(conditions)}`);
        return found;
      });
      if (ending.type === 'Failed') throw new Error(`${ending.message}\n${await allLogs()}`);
    },
  };
}
