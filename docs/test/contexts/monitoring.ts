import { SystemDevice } from '@cuda-ts/core/system';

export { SystemDevice };
export const gpu = await SystemDevice.get();
export const { signal } = new AbortController();
