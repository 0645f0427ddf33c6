import all from './jest.config.js';

const { testPathIgnorePatterns, ...e2e } = all.projects.find(
  ({ displayName }) => displayName === 'e2e',
);

export default {
  ...e2e,
  displayName: 'frameworks',
  testMatch: ['<rootDir>/e2e/frameworks/*.test.ts'],
  globalSetup: '<rootDir>/e2e/frameworks/install-python.js',
  // Each file has a cluster, and each rank wants a core.
  maxWorkers: 1,
  testTimeout: 600_000,
  verbose: true,
};
