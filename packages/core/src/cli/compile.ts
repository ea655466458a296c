import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { Command, Option } from 'commander';
import { hasCode, unsupportedOption, wrongValue } from '../common/errors.js';
import { writeWhole } from '../common/file-steps.js';
import { runAsync } from '../common/steps.js';
import { realArch, resolveArchs } from '../compiler/arch.js';
import { CompileError } from '../compiler/errors.js';
import { withoutFolders } from '../compiler/files.js';
import { carriedNames } from '../compiler/linking/settings.js';
import { ObjectCode } from '../compiler/object-code.js';
import type { FileProgramOptions } from '../compiler/options/types.js';
import { archList } from '../compiler/options/values.js';
import type { LoadableTarget } from '../compiler/origin.js';
import { warning } from '../compiler/parts.js';
import { type CompileTarget, Program } from '../compiler/program.js';
import { buildOptions } from './build-options.js';
import { compileScript } from './compile-script.js';
import { exitSoon } from './import-script.js';
import { type Language, moduleText } from './module.js';
import { type KernelLabel, resourceReport, withoutStatistics } from './resources.js';
import { scriptModuleText } from './script-module.js';

/** The options of a Program. They are checked there. */
interface Options extends Record<string, unknown> {
  readonly ptxasOptions?: readonly string[];
}

interface Arguments extends Options {
  readonly out?: string;
  readonly arch?: string[];
  readonly instantiate?: string[];
  readonly quiet?: boolean;
}

const moduleExtensions = ['.ts', '.mts', '.js', '.mjs'];
const plainExtensions = ['.cubin', '.ptx', '.fatbin', '.ltoir'];

function isModule(file: string): boolean {
  return moduleExtensions.includes(extname(file).toLowerCase());
}

function languageOf(module: string): Language {
  return /ts$/i.test(module) ? 'ts' : 'js';
}

function moduleTarget(archs: readonly string[]): LoadableTarget {
  return archs.length > 1 ? 'fatbin' : archs[0]?.startsWith('sm') ? 'cubin' : 'ptx';
}

function targetOf(out: string | undefined, archs: readonly string[]): CompileTarget {
  const extension = extname(out ?? 'none.ts').toLowerCase();
  if (plainExtensions.includes(extension)) {
    if (archs.length === 1 || extension === '.fatbin') return extension.slice(1) as CompileTarget;
    throw wrongValue('--arch', `a single one for a ${extension} file`, archs.join());
  }
  if (moduleExtensions.includes(extension)) return moduleTarget(archs);
  const extensions = [...moduleExtensions, ...plainExtensions].join(', ');
  throw wrongValue('--out', `a file that ends in one of ${extensions}`, out);
}

/** Adds the option that makes ptxas log each kernel's registers. It does not change the code. */
function withResourceLog(file: string, options: Options): Options {
  const { backend } = Program.fromFile(file, options as FileProgramOptions);
  if (backend === 'driver') return { ...options, verbose: true };
  return { ...options, ptxasOptions: [...(options.ptxasOptions ?? []), '-v'] };
}

function warnOfLostSettings(code: ObjectCode): void {
  const { settings } = ObjectCode.partsOf('code', code);
  const lost = carriedNames.filter((name) => settings?.[name] !== undefined);
  if (lost.length === 0) return;
  process.stderr.write(
    warning(`an .ltoir file does not hold ${lost.join(', ')}. Give its link the same.`),
  );
}

async function write(out: string, code: ObjectCode, archs: readonly string[]): Promise<void> {
  const parts = ObjectCode.partsOf('code', code);
  const contents = isModule(out)
    ? moduleText({ ...withoutFolders(parts), log: '' }, archs, languageOf(out))
    : parts.bytes;
  await runAsync(writeWhole(out, contents, 'usual'), undefined);
}

async function chooseArchs(given: readonly string[] | undefined): Promise<readonly string[]> {
  try {
    return await runAsync(resolveArchs(given && archList.check('--arch', given)), undefined);
  } catch (error) {
    if (!hasCode(error, 'ERR_ARCH_REQUIRED')) throw error;
    throw wrongValue('--arch', 'given where there is no GPU, as in --arch sm_80,sm_90', undefined);
  }
}

/** On Windows, a file's number can be too large for a double to tell it from the next. */
const exactly = { bigint: true, throwIfNoEntry: false } as const;

function checkFiles(file: string, out: string | undefined, target: CompileTarget): void {
  // A pipe can be read only once, which is enough only for LTO-IR, since that has no report.
  const source = statSync(file, exactly);
  if (target !== 'ltoir' && (source?.isFIFO() || source?.isSocket()))
    throw wrongValue('The source', 'a file, and not a pipe', file);
  if (out === undefined) return;
  const existing = statSync(out, exactly);
  // A link can give the source a second path.
  const isSource = source && existing?.dev === source.dev && existing.ino === source.ino;
  if (isSource) throw wrongValue('--out', 'another file than the source', out);
  if (existing?.isDirectory()) throw wrongValue('--out', 'a file, and not a folder', out);
}

function report(
  assembled: readonly ObjectCode[],
  out: string | undefined,
  label?: KernelLabel,
): void {
  process.stdout.write(resourceReport(assembled, label));
  if (out !== undefined) console.log(`Wrote ${out}`);
}

async function runOnScript(
  file: string,
  { out, arch, quiet, ...others }: Arguments,
  command: Command,
): Promise<void> {
  const flag = command.options.find(
    (each) =>
      each.attributeName() in others && each.negate === (others[each.attributeName()] === false),
  );
  if (flag) {
    const message = `${flag.long} does not apply to ${file}, whose kernels have their own options`;
    throw unsupportedOption(message);
  }
  if (out !== undefined && !isModule(out)) {
    throw wrongValue('--out', `a module (${moduleExtensions.join(', ')}), as ${file} is`, out);
  }
  const archs = await chooseArchs(arch);
  const target = moduleTarget(archs);
  checkFiles(file, out, target);
  try {
    const compiled = await compileScript(file, target, archs);
    if (out !== undefined) {
      const text = scriptModuleText(file, compiled, archs, languageOf(out));
      await runAsync(writeWhole(out, text, 'usual'), undefined);
    }
    if (!quiet) report(compiled.assembled, out, compiled.label);
  } finally {
    exitSoon();
  }
}

async function runOnSource(
  file: string,
  { out, arch, instantiate, quiet, ...given }: Arguments,
): Promise<void> {
  const archs = await chooseArchs(arch);
  const target = targetOf(out, archs);
  checkFiles(file, out, target);
  // The name as it was typed keeps this machine's paths out of what is written.
  const options = { name: file, ...given, arch: archs };
  const compile = (to: CompileTarget, each: Options): Promise<ObjectCode> =>
    Program.fromFile(file, each as FileProgramOptions).compile(to, {
      nameExpressions: instantiate,
    });

  const assemblesAll =
    target === 'cubin' || (target === 'fatbin' && archs.every((each) => each === realArch(each)));
  // With --time the report needs a compile of its own, as it replaces the timings in NVRTC's log.
  const reportsAtOnce = assemblesAll && !given.time;
  const code = await compile(target, reportsAtOnce ? withResourceLog(file, options) : options);
  process.stderr.write(withoutStatistics(code.log));
  const isWhole = target !== 'ltoir' && !given.relocatableDeviceCode && !given.fdeviceSyntaxOnly;
  if (isWhole && ObjectCode.partsOf('code', code).kernels.length === 0) {
    throw new CompileError(
      `${file} has no kernels. Name a template's instances with --instantiate`,
    );
  }
  if (target === 'ltoir') warnOfLostSettings(code);

  // PTX is assembled too, before anything is written, since that can fail.
  const cubins = { ...options, arch: archs.map(realArch), time: undefined };
  const assembled =
    reportsAtOnce || target === 'ltoir'
      ? code
      : await compile(archs.length > 1 ? 'fatbin' : 'cubin', withResourceLog(file, cubins));
  if (out !== undefined) await write(out, code, archs);
  if (!quiet && !given.fdeviceSyntaxOnly) report([assembled], out);
}

export function compileCommand(): Command {
  const outputs = `a typed module (${moduleExtensions.join(', ')}) or plain code (${plainExtensions.join(', ')})`;
  const language = new Option('--language <name>', 'instead of what the extension says');
  const command = new Command('compile')
    .description("Compile kernels ahead of time, and report each one's registers and memory")
    .argument(
      '<file>',
      'CUDA C++, PTX (.ptx), NVVM IR (.ll, .bc), or a module that exports kernels',
    )
    .option('-o, --out <file>', outputs)
    .option(
      '--arch <list>',
      "such as sm_80,sm_90,compute_90, where compute_ is PTX (default: device 0's)",
      (text, earlier?: string[]) => (earlier ?? []).concat(text.trim().split(/\s*,\s*/)),
    )
    .option(
      '--instantiate <kernel>',
      "a template's instance, such as 'scale<float>'; repeatable",
      (text, earlier?: string[]) => [...(earlier ?? []), text],
    )
    .addOption(language.choices(['c++', 'ptx', 'nvvm']))
    .option('-q, --quiet', 'print only warnings and errors')
    .optionsGroup('Compiler options (a list is given by repeating its flag):')
    .action((file: string, given: Arguments, self: Command) =>
      isModule(file) ? runOnScript(file, given, self) : runOnSource(file, given),
    );
  for (const option of buildOptions()) command.addOption(option);
  // On a command line a later -D overrides a -U, but NVRTC always lets the -U win. So drop it.
  command.on('option:define-macro', (text: string) => {
    const undefines = command.getOptionValue('undefineMacro') as string[] | undefined;
    if (!undefines) return;
    const [name] = text.split(/[=(]/, 1);
    const remaining = undefines.filter((each) => each !== name);
    command.setOptionValue('undefineMacro', remaining);
  });
  return command;
}
