// What can be wrong with the driver.
import { shellWord } from '@cuda-ts/bindings/support';
import { driverMajor, installDriver, rebuild, restartDriver } from './cures.js';
import { type Facts, type Failure, type Problem, problem } from './facts.js';

function noDriver({ kernelModule, host, problems }: Facts): Problem {
  const cure = installDriver(host);
  // A container sees its host's module, and may well be meant to have no GPU.
  if (kernelModule !== undefined && host.kind !== 'container') {
    const message = `NVIDIA's kernel module ${kernelModule} is loaded, but libcuda.so.1 is missing.`;
    return problem('error', 'driver-library-missing', message, cure);
  }
  const hasStub = problems.some(
    ({ kind, path }) => kind.endsWith('stub') && /libcuda\./.test(path),
  );
  const only = hasStub ? ', only a stub for linking against' : '';
  const message = `There is no NVIDIA driver${only}, so no kernel can run here.`;
  return problem('warning', 'no-driver', message, cure);
}

function noDevice({ host, kernelModule, areGpusHidden }: Facts): Problem {
  const visible = host.env.CUDA_VISIBLE_DEVICES;
  if (areGpusHidden) {
    const message = `The driver sees no GPU, and CUDA_VISIBLE_DEVICES is ${JSON.stringify(visible)}.`;
    return problem('warning', 'gpus-hidden', message, 'unset CUDA_VISIBLE_DEVICES');
  }
  if (host.kind !== 'machine') {
    const message = 'The driver is installed, but sees no GPU.';
    return problem('error', 'no-gpu', message, installDriver(host));
  }
  const [cause, cure] =
    kernelModule === undefined
      ? ["NVIDIA's kernel module is not loaded", 'sudo modprobe nvidia']
      : ['its devices may be missing, or closed to this user', 'sudo nvidia-modprobe -u -c 0'];
  return problem('error', 'no-gpu', `The driver sees no GPU: ${cause}.`, cure);
}

const knownFailures: Readonly<Record<string, string>> = {
  CUDA_ERROR_UNKNOWN: 'sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm',
  CUDA_ERROR_SYSTEM_NOT_READY: 'sudo systemctl start nvidia-fabricmanager',
  CUDA_ERROR_INVALID_DEVICE: 'unset CUDA_VISIBLE_DEVICES',
  ERR_TIMED_OUT: 'sudo reboot',
  ERR_CUDA_ADDON_LOAD: rebuild,
};

function versionMismatch({ driver, kernelModule, host }: Facts): Problem {
  const message =
    `The driver's library (${driver?.version ?? 'of unknown version'}) does not match the ` +
    `kernel module (${kernelModule ?? 'of unknown version'}).`;
  // A toolkit's `compat` folder has a newer driver library, which only data-centre GPUs accept.
  const compat = /^.*\/compat(?=\/)/.exec(driver?.path ?? '')?.[0];
  const cure = compat
    ? `sudo mv ${shellWord(compat)} ${shellWord(`${compat}.off`)} && sudo ldconfig`
    : restartDriver(host);
  return problem('error', 'driver-mismatch', message, cure);
}

function failureToStart(facts: Facts, { code, message }: Failure): Problem {
  const { driver, kernelModule, host } = facts;
  const differs = driver?.version && kernelModule && driver.version !== kernelModule;
  if (differs || /DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED/.test(code)) return versionMismatch(facts);
  if (code === 'CUDA_ERROR_NO_DEVICE') return noDevice(facts);
  const cure = knownFailures[code] ?? installDriver(host);
  return problem('error', 'driver-failed', `The driver does not start. ${message}`, cure);
}

export function driverProblems(facts: Facts): Problem[] {
  const { driver, gpus, host } = facts;
  if (driver === undefined) return [noDriver(facts)];
  const problems = gpus?.failure ? [failureToStart(facts, gpus.failure)] : [];
  if (gpus?.value?.length === 0) problems.push(noDevice(facts));
  if ((driverMajor(facts) ?? 12) < 12) {
    const message = 'The driver is too old: cuda-ts needs 525 or newer, for CUDA 12.';
    problems.push(problem('error', 'driver-too-old', message, installDriver(host)));
  }
  return problems;
}
