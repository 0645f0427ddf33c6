import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LocalCluster } from '@headway-k8s/cluster';

/** A Prometheus on loopback that ends with the cluster. JSON is YAML, so its files are that. */
export async function startPrometheus(
  program: string,
  cluster: LocalCluster,
  scrapes: object[],
  ruleFiles: object[],
) {
  const folder = mkdtempSync(join(cluster.stateDirectory, 'prometheus-'));
  const write = (name: string, content: object) => {
    writeFileSync(join(folder, name), JSON.stringify(content));
    return join(folder, name);
  };
  const config = write('config.yaml', {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    scrape_configs: scrapes,
    rule_files: ruleFiles.map((rules, index) => write(`rules-${index}.yaml`, rules)),
  });
  const address = `127.0.0.1:${await cluster.freePort()}`;
  const server = cluster.spawn(program, [
    `--config.file=${config}`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
  ]);
  let log = '';
  server.stderr!.on('data', (chunk) => (log += chunk));

  async function ask(path: string, parameters = {}) {
    const url = `http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`;
    const reply = await fetch(url).catch((cause) => {
      throw new Error(`Prometheus does not answer:\n${log}`, { cause });
    });
    const { data, error } = await reply.json();
    if (error) throw new Error(error);
    return data;
  }

  return {
    url: `http://${address}`,
    /** Each series now, as its labels and its `value`. */
    async query(query: string) {
      const { result } = await ask('query', { query });
      return result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
    },
    /** Pending ones too. */
    async alerts(name: string) {
      return (await ask('alerts')).alerts.filter(({ labels }) => labels.alertname === name);
    },
  };
}
