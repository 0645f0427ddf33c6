import all from './jest.config.js';

const { testPathIgnorePatterns, ...e2e } = all.projects.find(
  ({ displayName }) => displayName === 'e2e',
);

/** Each file has a cluster and several busy programs on it, so the files run in turn. */
export default { ...e2e, maxWorkers: 1, verbose: true };
