import slowSuite from './jest.slow-suite.js';

export default {
  ...slowSuite,
  displayName: 'peers',
  testMatch: ['<rootDir>/e2e/**/*.peer.ts'],
  globalSetup: '<rootDir>/e2e/peers/setting.js',
  testTimeout: 300_000,
};
