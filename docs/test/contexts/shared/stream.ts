import { Device } from '@cuda-ts/core';

export const device = Device.get();
export const stream = device.createStream();
export const config = { grid: 1, block: 1 };
