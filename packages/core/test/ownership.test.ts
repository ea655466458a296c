import { owned } from '@cuda-ts/bindings/support';
import { expect, test } from 'vitest';
import { builtFiles, textOf } from '../../../test/shipped.js';

test('core makes nothing through the plain bindings, where an ended worker would leak it', () => {
  const text = builtFiles('core').map(textOf).join('');
  const imported = [...new Set(text.match(/(?<=_cuda_ts_bindings_driver\.)\w+/g))];
  expect(imported).toContain('cuStreamDestroy');
  // That one is called for a fabric handle, which needs no release.
  expect(imported.filter((name) => name in owned)).toEqual(['cuMemExportToShareableHandle']);
});
