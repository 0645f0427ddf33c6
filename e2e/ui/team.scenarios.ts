// The chart, and its image's program behind a login proxy, which a header on each request stands in for.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { root, scratch, start, write } from '../cli/headway.fixture.js';
import { objectsIn, run } from '../deploy/helm.js';
import { describeWith } from '../harness/tools.js';
import { linkOf } from './demo.fixture.js';

const HEADER = 'X-Forwarded-Access-Token';

/** The image's files and entry command, on this machine's Node. */
function imageCommand() {
  const image = join(scratch, 'image');
  execFileSync(process.execPath, [join(root, 'tools/build/image-files.mjs'), 'ui', image]);
  const dockerfile = readFileSync(join(root, 'deploy/ui.Dockerfile'), 'utf8');
  const [, , program, ...words] = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)[1]);
  return [join(image, program), ...words];
}

export function teamScenarios(demo) {
  describeWith('helm', 'for a team', (helm) => {
    const template = (values) =>
      run(
        helm,
        [
          'template',
          'headway-ui',
          join(root, 'packages/ui/chart'),
          '--kube-version=1.34.0',
          '--values=-',
        ],
        {
          input: JSON.stringify(values),
        },
      );
    let manifest, objects, pod, link;

    beforeAll(async () => {
      manifest = await template({ tokenHeader: HEADER });
      objects = objectsIn(manifest);
      pod = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
      // The administrator's kubeconfig, in place of the chart's, shows that its user is never used.
      const args = pod.containers[0].args.map((arg) =>
        arg
          .replace('/etc/headway/kubeconfig', demo.kubeconfig)
          .replace('$(POD_IP)', '127.0.0.1')
          .replace('=8080', '=0'),
      );
      link = await linkOf(start(process.execPath, [...imageCommand(), ...args]));
    });

    test('the chart has no rights, and suits a restricted namespace', async () => {
      expect(objects.map(({ kind }) => kind).sort()).toEqual([
        'ConfigMap',
        'Deployment',
        'Service',
      ]);
      expect(pod.automountServiceAccountToken).toBe(false);
      await demo.kubectl([
        'label',
        'namespace',
        'default',
        'pod-security.kubernetes.io/warn=restricted',
      ]);
      await demo.kubectl(['create', '--dry-run=server', '--warnings-as-errors', '-f-'], manifest);
      await expect(template({ tokenHeaders: HEADER })).rejects.toThrow('tokenHeaders');
    });

    test("the chart's kubeconfig reaches the cluster", async () => {
      const { server, 'certificate-authority-data': authority } = demo.cluster;
      const { kubeconfig } = objects.find(({ kind }) => kind === 'ConfigMap').data;
      write('mounted/ca.crt', Buffer.from(authority, 'base64'));
      const path = write(
        'mounted/kubeconfig',
        kubeconfig.replace('https://kubernetes.default.svc', server),
      );
      const ui = start(process.execPath, [
        ...imageCommand(),
        `--kubeconfig=${path}`,
        '--token-header=Authorization',
      ]);
      const headers = { 'X-Headway-Key': 'none', Authorization: `Bearer ${demo.token}` };
      const response = await fetch(`${await linkOf(ui)}api/session`, { headers });
      expect(await response.json()).toMatchObject({
        user: 'system:serviceaccount:language:researcher',
      });
      ui.child.kill();
    });

    test('each user has the rights of their own token, and no more', async () => {
      const tab = await demo.open(`${link}jobs?namespace=language`, {
        extraHTTPHeaders: { [HEADER]: demo.token },
      });
      await tab.shows('Running', tab.row('pretrain-7b'));
      await tab.shows('researcher', tab.role('banner'));
      await tab.go('/jobs?namespace=vision');
      await tab.shows('You may not see this');
    });

    test.each([
      ['no token', () => ({ 'X-Headway-Key': 'none' }), 401],
      ['a false token', () => ({ 'X-Headway-Key': 'none', [HEADER]: 'false' }), 401],
      [
        'a token in another header',
        () => ({ 'X-Headway-Key': 'none', Authorization: `Bearer ${demo.token}` }),
        401,
      ],
      ["a token, but from another site's form", () => ({ [HEADER]: demo.token }), 400],
    ])('a request with %s is refused', async (_, headers, status) => {
      const response = await fetch(`${link}api/queues?namespace=language`, { headers: headers() });
      expect(response.status).toBe(status);
    });
  });
}
