import { RayCluster } from './cluster.js';

export const rayResources = [RayCluster];
