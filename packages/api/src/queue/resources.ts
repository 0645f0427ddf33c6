export const queueResources = [];
