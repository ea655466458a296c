import * as fatbin from '@cuda-ts/bindings/nvfatbin';
import * as link from '@cuda-ts/bindings/nvjitlink';
import * as rtc from '@cuda-ts/bindings/nvrtc';
import { describe, expect, onTestFinished, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { hasRelease } from '../release.js';

function compiled(name, ...options) {
  const handle = rtc.nvrtcCreateProgram(`extern "C" __global__ void ${name}() {}`, null, [], []);
  onTestFinished(() => rtc.nvrtcDestroyProgram(handle));
  rtc.nvrtcCompileProgram(handle, options);
  return handle;
}

describe.runIf(hasRelease('12.4'))('nvFatbin', () => {
  test('packs a cubin, PTX and LTO-IR, of which nvJitLink takes the one that fits', async () => {
    const handle = fatbin.nvFatbinCreate(['-compress=false']);
    const cubin = rtc.nvrtcGetCUBIN(compiled('for80', '-arch=sm_80', '-rdc=true'));
    fatbin.nvFatbinAddCubin(handle, cubin, '80', 'cubin');
    fatbin.nvFatbinAddPTX(
      handle,
      rtc.nvrtcGetPTX(compiled('for90', '-arch=compute_90')),
      '90',
      null,
      null,
    );
    const ltoir = rtc.nvrtcGetLTOIR(compiled('for100', '-arch=sm_100', '-dlto'));
    await fatbin.nvFatbinAddLTOIR.async(handle, ltoir, '100', 'ltoir', '');
    const packed = fatbin.nvFatbinGet(handle);
    expect(packed).toHaveLength(fatbin.nvFatbinSize(handle));
    fatbin.nvFatbinDestroy(handle);

    const kernelsFor = (...options) => {
      const linker = link.nvJitLinkCreate(options);
      onTestFinished(() => link.nvJitLinkDestroy(linker));
      link.nvJitLinkAddData(
        linker,
        link.nvJitLinkInputType.NVJITLINK_INPUT_FATBIN,
        packed,
        'packed',
      );
      link.nvJitLinkComplete(linker);
      return [
        ...new Set(
          Buffer.from(link.nvJitLinkGetLinkedCubin(linker))
            .toString()
            .match(/for\d+/g),
        ),
      ];
    };
    expect(kernelsFor('-arch=sm_80')).toEqual(['for80']);
    expect(kernelsFor('-arch=sm_90')).toEqual(['for90']);
    expect(kernelsFor('-arch=sm_100', '-lto')).toEqual(['for100']);
  });

  test("a failure has the library's own words", () => {
    expect(thrownBy(() => fatbin.nvFatbinCreate(['-bogus']))).toMatchObject({
      code: 'NVFATBIN_ERROR_UNRECOGNIZED_OPTION',
      message: expect.stringContaining(
        `(${fatbin.nvFatbinGetErrorString(fatbin.nvFatbinResult.NVFATBIN_ERROR_UNRECOGNIZED_OPTION)})`,
      ),
    });
  });
});
