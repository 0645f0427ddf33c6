/** Headway's addition to the visibility API, under a LocalQueue: its ClusterQueue's quota and use. */
export const QUOTA_SUBRESOURCE = 'quota';
