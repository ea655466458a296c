// NVML's numbered values, of which there are about three hundred.
import * as nvml129 from '@cuda-ts/bindings/12/nvml';
import * as nvml from '@cuda-ts/bindings/nvml';
import { checkArray, checkInteger, checkOptions, isRecord } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { call, type Steps } from '../common/steps.js';
import { explainError, statusError, unsupported } from './library.js';
import type { NvmlDevice } from './nvml-device.js';
import { constantsOf, isAvailable } from './values.js';

/** `'POWER_INSTANT'` as `'powerInstant'`. */
export type CamelCase<Name extends string> = Name extends `${infer First}_${infer Rest}`
  ? `${Lowercase<First>}${Capitalize<CamelCase<Rest>>}`
  : Lowercase<Name>;

/** The name of one of NVML's constants as a field's, or `never` if it is no field. */
export type FieldNameOf<Constant> = Constant extends `NVML_FI_DEV_${infer Name}`
  ? CamelCase<Name>
  : Constant extends `NVML_FI_PWR_${infer Name}`
    ? CamelCase<`PWR_${Name}`>
    : never;

/** What follows `NVML_FI_DEV_` or `NVML_FI_` in a constant's name, in camel case. */
export type FieldName = FieldNameOf<keyof typeof nvml>;

/**
 * A field by name, or by the number that the installed driver gives it. `scope` says which link,
 * for example, a field is asked of.
 */
export type Field =
  | FieldName
  | number
  | {
      /** Its name or its number. */
      readonly field: FieldName | number;
      /** Such as the number of an NVLink. By default, 0. */
      readonly scope?: number | undefined;
    };

/** What a field held. */
export interface FieldValue {
  /** In NVML's own unit. It is a bigint only where a number would not be exact. */
  readonly value: number | bigint;
  /** When it was taken, in milliseconds since 1970. */
  readonly time: number;
  /** How long NVML took over it, in milliseconds. */
  readonly latency: number;
}

interface Request {
  readonly field: string | number;
  readonly scopeId: number;
}

const prefix = /^NVML_FI_(DEV_|(?=PWR_))/;
const usualIds = constantsOf(nvml, prefix);
const movedIds = { ...usualIds, ...constantsOf(nvml129, prefix) };
let ids: Record<string, number> | undefined;

/** The fields' numbers in the installed NVML, which may differ from those in the addon's headers. */
function* installedIds(): Steps<Record<string, number>> {
  if (ids) return ids;
  const version = yield* call(nvml.nvmlSystemGetNVMLVersion);
  const [, branch = 0, release = 0] = version.split('.').map(Number);
  // 575 moved some fields, and the second release of 580 moved them back.
  const areMoved = branch === 580 ? release < 82 : branch >= 575 && branch < 580;
  return (ids = areMoved ? movedIds : usualIds);
}

function checkName(what: string, field: unknown): string | number {
  if (typeof field === 'number') return checkInteger(what, field, 1, 2 ** 32 - 1);
  const expected = "a field's number, or its name, such as 'powerInstant'";
  if (typeof field !== 'string') throw wrongType(what, expected, field);
  if (!Object.hasOwn(usualIds, field)) throw wrongValue(what, expected, field);
  return field;
}

function checkField(what: string, given: unknown): Request {
  if (!isRecord(given)) return { field: checkName(what, given), scopeId: 0 };
  checkOptions(what, given, ['field', 'scope']);
  const { field, scope = 0 } = given;
  return {
    field: checkName(`${what}.field`, field),
    scopeId: checkInteger(`${what}.scope`, scope, 0, 2 ** 32 - 1),
  };
}

function* numbered(requests: readonly Request[]): Steps<nvml.nvmlFieldValue_t.Init[]> {
  const known = yield* installedIds();
  return requests.map(({ field, scopeId }) => ({
    fieldId: typeof field === 'string' ? known[field] : field,
    scopeId,
  }));
}

// NVML reports a field that is newer than the driver, or a scope that the device lacks, as invalid.
const absent = [...unsupported, 'NVML_ERROR_INVALID_ARGUMENT'];

function valueOf(answer: nvml.nvmlFieldValue_t): FieldValue | undefined {
  const { nvmlReturn, fieldId } = answer;
  if (nvmlReturn !== nvml.nvmlReturn_t.NVML_SUCCESS) {
    const error = statusError('nvmlDeviceGetFieldValues', nvmlReturn, `field ${fieldId}`);
    if (absent.includes(error.code)) return undefined;
    throw error;
  }
  const { dVal, siVal, sllVal, usVal, uiVal, ulVal, ullVal } = answer.value;
  const unsigned = uiVal ?? ulVal ?? ullVal;
  const value = dVal ?? siVal ?? sllVal ?? usVal ?? unsigned;
  if (value === undefined || (unsigned !== undefined && !isAvailable(unsigned))) return undefined;
  return {
    value: Number.isSafeInteger(Number(value)) ? Number(value) : value,
    time: Number(answer.timestamp) / 1000,
    latency: Number(answer.latencyUsec) / 1000,
  };
}

export function* readFields(gpu: NvmlDevice, fields: unknown): Steps<(FieldValue | undefined)[]> {
  const requests = checkArray('fields', fields, checkField);
  if (requests.length === 0) return [];
  const answers = yield* gpu.query(nvml.nvmlDeviceGetFieldValues, yield* numbered(requests));
  return answers?.map(valueOf) ?? requests.map(() => undefined);
}

export function* readField(gpu: NvmlDevice, field: FieldName): Steps<number | undefined> {
  const [answer] = yield* readFields(gpu, [field]);
  return answer && Number(answer.value);
}

export function* clearFields(gpu: NvmlDevice, fields: unknown): Steps<void> {
  const requests = checkArray('fields', fields, checkField);
  if (requests.length === 0) return;
  const values = yield* numbered(requests);
  const answers = yield* gpu.required('clear fields', nvml.nvmlDeviceClearFieldValues, values);
  for (const [i, { nvmlReturn, fieldId }] of answers.entries()) {
    if (nvmlReturn === nvml.nvmlReturn_t.NVML_SUCCESS) continue;
    const error = statusError('nvmlDeviceClearFieldValues', nvmlReturn, `field ${fieldId}`);
    throw explainError(`clear the field ${requests[i]?.field}`, error, absent);
  }
}
