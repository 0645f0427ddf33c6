import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { kubeconfigText } from '../harness/kubeconfig.js';
import {
  cleanUp,
  expectRefusal,
  headway,
  withNamespacesRefused,
  write,
} from './headway.fixture.js';

afterAll(cleanUp);

write('good.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: good}\n');
write('broken.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [oops}\n');
write('not-crds/good.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: good}\n');
write('unreachable', kubeconfigText({ server: 'https://127.0.0.1:1' }, { token: 't' }));

test.concurrent.each([
  ['up --node 2', /unknown option '--node'.*--nodes/],
  ['up --nodes -1', /--nodes.*whole number/],
  ['up --racks 2x4', /--racks.*like 2x4x8/],
  ['up --racks 1x1x1 --nodes 2', /--racks.*cannot be used with.*--nodes/],
  ['up --config good.yaml', /good.yaml/],
  ['up --operators jobset,spark', /--operators.*Choose from jobset, queue/],
  ['up --detach --crds not-crds', /good.yaml:1: --crds takes only CRDs/],
  ['run missing.yaml', /cannot read missing.yaml/],
  ['run good.yaml broken.yaml', /broken.yaml:3: /],
  ['run good.yaml --kubeconfig missing', /cannot read missing/],
  ['run good.yaml --kubeconfig good.yaml', /kubeconfig good.yaml has no current-context/],
  [
    'run good.yaml --kubeconfig unreachable',
    /cannot reach the API server at https:\/\/127.0.0.1:1/,
  ],
  [
    'run good.yaml --kubeconfig unreachable --nodes 2',
    /--kubeconfig.*cannot be used with.*--nodes/,
  ],
])('headway %s gives one line', (line, words) => expectRefusal(headway(line.split(' ')), words));

test.concurrent('asking for processes where namespaces are refused names the alternatives', () =>
  expectRefusal(
    headway(['up', '--pods=process', '--state-dir=refused'], { env: withNamespacesRefused() }),
    /cannot run as processes here: .*simulated Pods.*k3s/,
  ));

test.concurrent("a state folder that holds the user's kubeconfig is refused", async () => {
  const own = write('.kube/kubeconfig', 'mine');
  await expectRefusal(
    headway(['up', '--detach', '--state-dir', dirname(own)]),
    /was not made by Headway/,
  );
  expect(await headway(['down', '--state-dir', dirname(own)]).ended).toMatchObject({ code: 0 });
  expect(readFileSync(own, 'utf8')).toBe('mine');
});
