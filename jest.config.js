import { backend, LOCAL_ONLY } from './e2e/backends/plan.js';

const isLocal = backend === 'local';

const shared = {
  testEnvironment: 'node',
  testEnvironmentOptions: { customExportConditions: ['@headway-k8s/source', 'node'] },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/.nx/'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          parser: { syntax: 'typescript' },
          target: 'es2022',
          experimental: { keepImportAttributes: true },
        },
      },
    ],
  },
};

export default {
  // End-to-end tests mostly wait, but each file runs a control plane of its own.
  // On other backends they take turns, as they may share one.
  maxWorkers: isLocal ? 2 : 1,
  testSequencer: '<rootDir>/e2e/backends/sequencer.js',
  reporters: ['default', '<rootDir>/e2e/backends/reporter.js'],
  maxConcurrency: 6,
  testTimeout: 120_000,
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['<rootDir>/packages/*/src/**/*.test.ts'] },
    {
      ...shared,
      displayName: 'e2e',
      testMatch: ['<rootDir>/e2e/**/*.test.ts'],
      // These install gigabytes of Python packages: `npm run test:frameworks`.
      testPathIgnorePatterns: [
        '/node_modules/',
        '<rootDir>/e2e/frameworks/',
        ...(isLocal ? [] : LOCAL_ONLY.map((path) => `<rootDir>/${path}`)),
      ],
      globalSetup: '<rootDir>/e2e/backends/require-docker.js',
    },
  ],
};
