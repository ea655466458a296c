// The commands that the doctor prescribes.
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDirectory, type Major, recommendedRelease, type Toolkit } from '@cuda-ts/pathfinder';
import type { Facts, Host } from './facts.js';

/** One word for a POSIX shell, whatever is in it. */
export function quote(text: string): string {
  return /^[\w/.+=:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export const rebuild = 'npm run build  # in a checkout of cuda-ts';

const driverInstalls: Readonly<Record<string, string>> = {
  ubuntu: 'sudo ubuntu-drivers install',
  debian: 'sudo apt install --reinstall nvidia-driver libcuda1  # from non-free',
  rhel: "sudo dnf install nvidia-open  # from NVIDIA's repository",
  fedora: 'sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda  # from RPM Fusion',
  arch: 'sudo pacman -S nvidia-open nvidia-utils',
};

/** Installs, mends or updates the driver. */
export function installDriver({ kind, distributions }: Host): string {
  if (kind === 'container') {
    return 'docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility IMAGE  # on a host with a current driver';
  }
  if (kind === 'wsl') return "wsl.exe --update  # and install NVIDIA's current driver in Windows";
  const [command] = distributions.flatMap((id) =>
    Object.hasOwn(driverInstalls, id) ? (driverInstalls[id] ?? []) : [],
  );
  return (
    command ?? "sudo sh NVIDIA-Linux-*.run  # NVIDIA's installer, or your distribution's package"
  );
}

/** The newest major that the driver runs, as it says itself if it could be asked. */
export function driverMajor({ driverRelease, driver }: Facts): number | undefined {
  return driverRelease === undefined ? driver?.cudaMajor : Number.parseInt(driverRelease, 10);
}

/** The major to install: one that the driver runs, and that compiles for the oldest GPU. */
export function fittingMajor(facts: Facts): Major {
  const hasOldGpu = facts.gpus?.value?.some(({ arch }) => /^sm_([1-6]\d|7[0-4])$/.test(arch));
  const wants12 = facts.host.env.CUDA_TS_MAJOR === '12';
  return hasOldGpu || wants12 || (driverMajor(facts) ?? 13) < 13 ? 12 : 13;
}

export const isWhole = ({ components }: Toolkit): boolean =>
  (['nvrtc', 'nvJitLink', 'headers:cudart', 'headers:cccl', 'nvvm'] as const).every((name) =>
    components.includes(name),
  );

/** Makes a whole toolkit of this release the one in use, installing it unless it is there. */
export function useRelease(facts: Facts, version: string): string {
  const { host, toolkits, selected } = facts;
  const other = toolkits.find(
    (each) => each.version === version && each.root !== selected.value?.root && isWhole(each),
  );
  const folder = join(cacheDirectory(), 'toolkits', version);
  const isDamaged =
    existsSync(folder) && `${selected.value?.root}/`.startsWith(`${realpathSync(folder)}/`);
  const major = host.env.CUDA_TS_MAJOR;
  // Our installs come late in the search order, and any toolkit with NVRTC may stay ahead.
  const mustName = selected.value?.components.includes('nvrtc') && !isDamaged;
  const steps = [
    major && !version.startsWith(`${major}.`) && 'unset CUDA_TS_MAJOR',
    !other && isDamaged && `npx cuda-ts install --remove ${version}`,
    !other && `npx cuda-ts install ${version}`,
    (other || mustName || host.env.CUDA_TS_TOOLKIT) &&
      `export CUDA_TS_TOOLKIT=${quote(other?.root ?? folder)}`,
  ];
  return steps.filter((step) => typeof step === 'string' && step !== '').join(' && ');
}

export function useToolkit(facts: Facts, major = fittingMajor(facts)): string {
  return useRelease(facts, recommendedRelease({ major }).version);
}
