import { JobSet } from '@headway-k8s/api';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { removeWebhooks } from './gatekeepers.js';
import { after, replicated, SUCCEEDS } from './manifests.js';
import { sceneIn } from './scene.js';

const world = useWorld({ operators: ['jobset'], onHost: true });

const JOB = 'spec.replicatedJobs[0].template.spec';
const one = (options) => ({ replicatedJobs: [replicated('a', options)] });
const second = (options) => ({ replicatedJobs: [replicated('a'), replicated('b', options)] });

const INVALID = [
  ['no spec', undefined, 'spec.replicatedJobs: must have at least one item'],
  [
    'no replicated jobs',
    { replicatedJobs: [] },
    'spec.replicatedJobs: must have at least one item',
  ],
  [
    'parallelism without completions',
    one({ job: { completions: undefined } }),
    `${JOB}.completions`,
  ],
  [
    'a dependency on itself',
    second(after('b', 'Ready')),
    'spec.replicatedJobs[1].dependsOn[0].name',
  ],
  ['a long name', { replicatedJobs: [replicated('a'.repeat(60))] }, 'spec.replicatedJobs[0].name'],
  ['text for a template', one({ job: { template: 'pod' } }), `${JOB}.template: must be object`],
  ['a map of containers', one({ pod: { containers: {} } }), `${JOB}.template.spec.containers`],
  [
    'a mistyped pattern',
    {
      ...one(),
      failurePolicy: { rules: [{ action: 'FailJobSet', onJobFailureMessagePatterns: ['(oom'] }] },
    },
    'spec.failurePolicy.rules[0].onJobFailureMessagePatterns[0]',
  ],
  [
    'InPlaceRestart',
    { ...one(), failurePolicy: { restartStrategy: 'InPlaceRestart' } },
    'spec.failurePolicy.restartStrategy: InPlaceRestart is not supported',
  ],
  [
    'RestartJob without its gate',
    { ...one(), failurePolicy: { rules: [{ action: 'RestartJob' }] } },
    'spec.failurePolicy.rules[0].action: RestartJob needs the RestartJob feature gate',
  ],
];

describe('with the webhooks', () => {
  test.concurrent('defaults are stored, and unknown fields of a template survive', async () => {
    const scene = await sceneIn(world);
    const { spec } = await scene.create({
      ...one({ pod: { restartPolicy: undefined }, container: { comand: ['true'] } }),
      failurePolicy: { rules: [{ action: 'FailJobSet' }] },
    });
    const pod = { restartPolicy: 'OnFailure', containers: [{ comand: ['true'] }] };
    const template = { spec: { completionMode: 'Indexed', template: { spec: pod } } };
    expect(spec).toMatchObject({
      replicatedJobs: [{ replicas: 1, groupName: 'default', template }],
      network: { enableDNSHostnames: true, publishNotReadyAddresses: true },
      successPolicy: { operator: 'All' },
      startupPolicy: { startupPolicyOrder: 'AnyOrder' },
      failurePolicy: { restartStrategy: 'Recreate', rules: [{ name: 'failurePolicyRule0' }] },
    });
    await scene.events(/^Warning .*unknown field .*comand/);
  });

  test.concurrent('a generated name is checked, and used', async () => {
    const { client, namespace } = await sceneIn(world);
    const create = (generateName) =>
      client.create(JobSet, { metadata: { namespace, generateName }, spec: one() });
    await expect(create('j'.repeat(55))).rejects.toThrow('spec.replicatedJobs[0].name');
    const { metadata } = await create('run-');
    await (await sceneIn(world, metadata.name, namespace)).running(1);
  });

  test.concurrent.each([
    ...INVALID,
    [
      'InOrder with dependsOn',
      { ...second(after('a', 'Ready')), startupPolicy: { startupPolicyOrder: 'InOrder' } },
      'dependsOn cannot be combined',
    ],
    [
      'a bad template that would start late',
      second({ ...after('a', 'Complete'), container: { image: '' } }),
      'spec.replicatedJobs[1].template.spec.template.spec.containers[0].image',
    ],
  ])('%s is refused', async (_, spec, words) => {
    const scene = await sceneIn(world, 'js', 'default');
    await expect(scene.create(spec)).rejects.toMatchObject({
      code: 422,
      message: expect.stringContaining(words),
    });
  });

  test.concurrent.each([
    ['an empty image', { image: '' }, 'containers[0].image: Required value'],
    ['text for a list', { args: 'x' }, 'cannot unmarshal string into Go struct field'],
  ])('%s, which only the API server notices, fails the JobSet', async (_, container, words) => {
    const scene = await sceneIn(world);
    await scene.create(one({ container }));
    const { message } = await scene.condition('Failed', { reason: 'JobCreationFailed' });
    expect(message).toMatch(/^spec.replicatedJobs\[0\].template: /);
    expect(message).toContain(words);
    await scene.stopsWaiting();
  });

  test.concurrent('an update may change little, and applying the same manifest is no change', async () => {
    const scene = await sceneIn(world);
    await scene.create(one());
    await scene.edit(one());
    for (const [spec, words] of [
      [one({ pod: { nodeSelector: { a: 'b' } } }), 'only while the JobSet is suspended'],
      [
        { ...one({ container: { image: 'other' } }), suspend: true },
        'containers[0].image: cannot be changed',
      ],
      [one({ pods: 2 }), 'ElasticJobSet'],
      [{ managedBy: 'a.io/b' }, 'spec.managedBy'],
    ]) {
      await expect(scene.edit(spec)).rejects.toThrow(words);
    }
  });
});

describe('without the webhooks', () => {
  beforeAll(() => removeWebhooks(world.client));

  test.concurrent.each(INVALID)('%s fails visibly, with no child', async (_, spec, words) => {
    const scene = await sceneIn(world);
    await scene.create(spec);
    const { message } = await scene.condition('Failed', { reason: 'InvalidSpec' });
    expect(message).toContain(words);
    expect(await scene.jobs()).toEqual([]);
  });

  test.concurrent('a valid JobSet still gets its defaults', async () => {
    const scene = await sceneIn(world);
    await scene.create(one({ script: SUCCEEDS, pod: { restartPolicy: undefined } }));
    await scene.condition('Completed');
    expect((await scene.job('js-a-0')).spec).toMatchObject({
      completionMode: 'Indexed',
      template: { spec: { restartPolicy: 'OnFailure' } },
    });
  });

  test.concurrent('the CRD alone refuses to drop an immutable field', async () => {
    const scene = await sceneIn(world);
    const fields = {
      network: { subdomain: 'net' },
      successPolicy: { operator: 'Any' },
      failurePolicy: {},
    };
    await scene.create({ ...one(), ...fields });
    for (const field of Object.keys(fields)) {
      await expect(scene.edit({ [field]: null })).rejects.toThrow(field);
    }
  });

  test.concurrent('junk edited into a running JobSet is reported, and costs it nothing', async () => {
    const scene = await sceneIn(world);
    await scene.create(one());
    const [pod] = await scene.running(1);
    await scene.edit(one({ pod: { tolerations: 7 } }));
    await scene.waitsFor('InvalidSpec', 'tolerations');
    await scene.edit(one());
    await scene.exit(pod);
    await scene.condition('Completed');
  });
});
