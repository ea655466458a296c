import { majors, releases } from '../../packages/bindings/api/index.js';
import { writeApi } from '../../packages/bindings/codegen/extract/write-api.js';
import { findHeaders } from '../../packages/pathfinder/src/index.js';
import { condaProgram, toolkit } from '../lib/installs.js';

export async function run(): Promise<void> {
  const clang = await condaProgram('clang', 23);
  for (const major of majors) {
    process.env.CUDA_TS_TOOLKIT = (await toolkit(releases[major])).root;
    writeApi(major, clang, findHeaders('cudart', { major }).path);
    console.log(`Wrote packages/bindings/api/${major} from CUDA ${releases[major]}.`);
  }
}
