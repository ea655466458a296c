import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import * as cu12 from '@cuda-ts/bindings/12/driver';
import * as cu13 from '@cuda-ts/bindings/13/driver';
import * as nvml from '@cuda-ts/bindings/nvml';
import * as runtime from '@cuda-ts/bindings/runtime';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';

/** Queries whose answers hold still, by their names in cuda.bindings. */
const queries = `
  system_get_driver_version system_get_nvml_version system_get_cuda_driver_version_v2
  device_get_name device_get_uuid device_get_serial device_get_brand device_get_architecture
  device_get_vbios_version device_get_board_part_number device_get_inforom_image_version
  device_get_minor_number device_get_pci_info_v3 device_get_pci_info_ext device_get_num_gpu_cores
  device_get_memory_bus_width device_get_cuda_compute_capability device_get_ecc_mode
  device_get_power_management_limit_constraints device_get_supported_memory_clocks
  device_get_supported_event_types device_get_supported_clocks_event_reasons device_get_mig_mode
  device_get_row_remapper_histogram device_get_remapped_rows device_get_max_pcie_link_width
  device_get_gsp_firmware_mode system_get_conf_compute_settings device_get_memory_info_v2`
  .trim()
  .split(/\s+/);

const squashed = (name) => name.replaceAll('_', '').toLowerCase();

/** In the form of peer.py. */
function plain(value) {
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return value.map(plain);
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [squashed(name), plain(field)]),
  );
}

/** The entries that both have. */
function shared(ours, theirs) {
  const names = Object.keys(ours).filter((name) => name in theirs);
  return [ours, theirs].map((each) => Object.fromEntries(names.map((name) => [name, each[name]])));
}

const hasPeer = () => spawnSync('python3', ['-c', 'import cuda.bindings.nvml']).status === 0;

describeOnGpu('beside cuda.bindings', () => {
  describe.runIf(hasPeer())('where that is installed', () => {
    let peer;

    beforeAll(() => {
      const script = fileURLToPath(new URL('peer.py', import.meta.url));
      peer = JSON.parse(execFileSync('python3', [script, ...queries], { encoding: 'utf8' }));
    });

    test.each([
      ['CUDA 12', cu12.CUdevice_attribute, cu12.cuDeviceGetAttribute, 'driver'],
      ['CUDA 13', cu13.CUdevice_attribute, cu13.cuDeviceGetAttribute, 'driver'],
      ['the runtime', runtime.cudaDeviceAttr, runtime.cudaDeviceGetAttribute, 'runtime'],
    ])('%s has the same device attributes', (_, keys, get, library) => {
      cu13.cuInit(0);
      const [known, theirs] = shared(keys, peer[library]);
      const names = Object.keys(known).filter((name) => !/max$/i.test(name));
      expect(names.length).toBeGreaterThan(120);
      expect(theirs).toMatchObject(
        Object.fromEntries(names.map((name) => [name, get(keys[name], 0)])),
      );
    });

    test('cudaDeviceProp has the same fields', () => {
      const { luid: _, ...properties } = runtime.cudaGetDeviceProperties(0);
      const [ours, theirs] = shared(plain(properties), peer.properties);
      expect(Object.keys(ours).length).toBeGreaterThan(80);
      expect(ours).toEqual(theirs);
    });

    test('NVML has the same values', () => {
      nvml.nvmlInit();
      const device = nvml.nvmlDeviceGetHandleByIndex(0);
      const byName = new Map(Object.entries(nvml).map(([name, value]) => [squashed(name), value]));
      const answered = queries.filter((query) => peer.nvml[query] !== null);
      expect(answered.length).toBeGreaterThan(20);
      for (const query of answered) {
        const call =
          byName.get(`nvml${squashed(query)}`) ?? byName.get(`nvml${squashed(query.slice(0, -3))}`);
        const ours = plain(query.startsWith('device') ? call(device) : call());
        const theirs = peer.nvml[query];
        // The peer itself takes some memory.
        const { free: _free, used: _used, ...steady } = ours;
        const [actual, expected] =
          typeof theirs === 'string'
            ? [ours, theirs]
            : Array.isArray(theirs)
              ? [Object.values(ours), theirs]
              : shared(steady, theirs);
        expect(Object.keys(actual).length, query).toBeGreaterThan(0);
        expect.soft(actual, query).toEqual(expected);
      }
    });
  });
});
