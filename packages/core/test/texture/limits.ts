import { CUdevice_attribute } from '@cuda-ts/bindings/driver';

/** Gives the fake driver limits for textures: 2^17, and half of that for surfaces. */
export function setTextureLimits(fake, overrides = {}) {
  const alignments = { TEXTURE_ALIGNMENT: 512, TEXTURE_PITCH_ALIGNMENT: 32 };
  for (const [key, attribute] of Object.entries(CUdevice_attribute)) {
    const name = key.replace('CU_DEVICE_ATTRIBUTE_', '');
    const most = { TEXTURE: 2 ** 17, SURFACE: 2 ** 16 }[name.slice(8, 15)];
    const value = overrides[name] ?? alignments[name] ?? most;
    if (value) fake.setAttribute(attribute, value);
  }
}
