import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@headway-k8s/testing';

/** Like `eventually`, at a pace that suits a wait of many seconds. */
export const patiently = <T>(check: () => T | Promise<T>, patienceMs = 90_000, pauseMs = 350) =>
  eventually(async () => {
    try {
      return await check();
    } catch (error) {
      await sleep(pauseMs);
      throw error;
    }
  }, patienceMs);
