import all from './jest.config.js';

const { testPathIgnorePatterns, ...e2e } = all.projects.find(
  ({ displayName }) => displayName === 'e2e',
);

export default {
  ...e2e,
  displayName: 'peers',
  testMatch: ['<rootDir>/e2e/**/*.peer.ts'],
  globalSetup: '<rootDir>/e2e/peers/setting.js',
  // Each file has a cluster, and several operators on it.
  maxWorkers: 1,
  testTimeout: 300_000,
  verbose: true,
};
