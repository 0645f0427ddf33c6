export const RACK = 'example.com/rack';
export const HOSTNAME = 'kubernetes.io/hostname';

/** The labels of the only flavor that has quota, which every Node has. */
export const FLAVOR_LABELS = { pool: 'cheap' };
