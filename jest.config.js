import { backend, LOCAL_ONLY } from './e2e/backends/plan.js';
import { SWC_OPTIONS } from './tools/test/swc-options.js';

const isLocal = backend === 'local';
const suite = process.env.HEADWAY_TEST_SUITE || 'default';

// The files' control planes already fill the cores, so more threads in each would only spin.
if (suite === 'default' && isLocal) {
  process.env.GOMAXPROCS ??= '1';
  // They are short-lived too, so collecting garbage seldom costs little memory.
  process.env.GOGC ??= '600';
}

const project = (displayName, patterns, more = {}) => ({
  displayName,
  testMatch: patterns.map((pattern) => `<rootDir>/${pattern}.test.ts`),
  testEnvironment: 'node',
  testEnvironmentOptions: { customExportConditions: ['@headway-k8s/source', 'node'] },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/.nx/'],
  transform: { '\\.ts$': ['@swc/jest', SWC_OPTIONS] },
  ...more,
});

/** By suite, its folders in e2e/. Every other folder there belongs to `npm test`. */
const OPT_IN = {
  faults: ['faults'],
  frameworks: ['frameworks'],
  installs: ['installs'],
  peers: ['peers', 'differential', 'suites', 'switching'],
  'real-node': ['real-node'],
};

const optIn = (name, more) =>
  project(
    name,
    OPT_IN[name].map((folder) => `e2e/${folder}/*`),
    more,
  );

/** `name` is also that of the project's file in e2e/frameworks/requirements. */
const python = (name, files) =>
  project(name, [`e2e/frameworks/${files}`], {
    testEnvironment: '<rootDir>/e2e/frameworks/python-environment.js',
  });

/** Each file has a cluster and several busy programs on it, so the files run in turn. */
const IN_TURN = { maxWorkers: 1, verbose: true };
const testRunner = '<rootDir>/tools/test/runner.js';

const SUITES = {
  default: {
    // End-to-end tests mostly wait. On other backends they take turns, as they may share a cluster.
    maxWorkers: isLocal ? 5 : 1,
    maxConcurrency: 6,
    testTimeout: 120_000,
    testSequencer: '<rootDir>/tools/test/sequencer.js',
    reporters: ['default', '<rootDir>/e2e/backends/reporter.js'],
    projects: [
      project('unit', ['packages/*/src/**/*', 'tools/**/*'], { testRunner }),
      project('e2e', ['e2e/**/*'], {
        testRunner,
        testPathIgnorePatterns: [
          ...Object.values(OPT_IN).flatMap((folders) => folders.map((name) => `e2e/${name}/`)),
          ...(isLocal ? [] : LOCAL_ONLY),
        ].map((path) => `<rootDir>/${path}`),
        globalSetup: '<rootDir>/e2e/backends/require-docker.js',
      }),
    ],
  },
  faults: { ...IN_TURN, projects: [optIn('faults')] },
  frameworks: {
    ...IN_TURN,
    testTimeout: 600_000,
    projects: [
      python('training', '!(ray*|mpi|trainer)'),
      python('trainer', 'trainer'),
      project('mpi', ['e2e/frameworks/mpi']),
      python('ray-newest', 'ray*'),
      python('ray-oldest', 'ray'),
    ],
  },
  installs: {
    maxWorkers: 2,
    maxConcurrency: 6,
    testTimeout: 120_000,
    projects: [optIn('installs')],
  },
  peers: {
    ...IN_TURN,
    testTimeout: 300_000,
    projects: [optIn('peers', { globalSetup: '<rootDir>/e2e/peers/setting.js' })],
  },
  'real-node': {
    ...IN_TURN,
    // The emulated Node starts about this many Pods at once without falling behind.
    maxConcurrency: 3,
    testTimeout: 1_800_000,
    projects: [optIn('real-node')],
  },
};

if (!Object.hasOwn(SUITES, suite)) {
  console.error(`headway: --suite must be one of ${Object.keys(OPT_IN).join(', ')}.`);
  process.exit(1);
}

export default SUITES[suite];
