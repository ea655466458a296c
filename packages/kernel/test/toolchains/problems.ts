import { Program } from '@cuda-ts/core';
import { differenceFromV8 } from '../runner/compare.js';
import { runOnHost } from '../runner/on-host.js';
import { casesOf } from './cases.js';

/** Gives the refusals, or else the results that are not V8's. It throws if NVRTC refuses a source. */
export async function problemsOf(sourcesByTool) {
  const tools = Object.keys(sourcesByTool);
  const refusals = tools.flatMap((tool) =>
    sourcesByTool[tool].flatMap(({ name, refusal }) =>
      refusal ? `${name} after ${tool}: ${refusal}` : [],
    ),
  );
  if (refusals.length > 0) return refusals;
  const all = tools.flatMap((tool) => casesOf(tool, sourcesByTool[tool]));
  const cases = [...new Map(all.map((each) => [each.source, each])).values()];

  // One program for all, since the headers take most of a compile's time.
  const include = /^#include.*\n/gm;
  const unit = [
    ...new Set(cases.flatMap(({ source }) => source.match(include))),
    ...cases.map(({ source }, i) => `namespace case${i} {${source.replaceAll(include, '')}}\n`),
  ];
  const compiled = new Program(unit.join(''), { arch: 'sm_90', deviceInt128: true }).compile();
  const results = runOnHost(cases);
  await compiled;
  return cases.map((each, i) => differenceFromV8(each, results[i])).filter(Boolean);
}
