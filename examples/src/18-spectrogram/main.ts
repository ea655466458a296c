// Draws a spectrogram, from overlapping frames that are one strided view of the sound.
//
// One call transforms all the frames. Give a file name to save the picture as a PNG.
import assert from 'node:assert/strict';
import { map } from '@cuda-ts/compute';
import { Device, StridedMemoryView } from '@cuda-ts/core';
import { rfft } from '@cuda-ts/math';
import { savePicture } from './picture.js';
import { sound } from './sound.js';

const [size, hop] = [512, 80];
const count = 1 + Math.floor((sound.length - size) / hop);
// Hann's window fades each frame in and out. It is scaled so that a full sine wave is at 0 dB.
const hann = new Float32Array(size).map((_, i) => (4 / size) * Math.sin((Math.PI * i) / size) ** 2);

using stream = Device.get().createStream();
using samples = await stream.upload(sound);
using window = await stream.upload(hann);
// Each row starts `hop` samples after the last, so rows overlap, and nothing is copied.
const frames = StridedMemoryView.from(samples, { shape: [count, size], strides: [hop, 1] });
using faded = map(stream, [frames, window], (sample, weight) => sample * weight);
using spectra = rfft(stream, faded);
using decibels = map(stream, [spectra], ({ re, im }) => 10 * Math.log10(re * re + im * im));
// In the picture, time runs to the right and pitch upwards.
const levels = await stream.download(decibels.permute([1, 0]).slice({ step: -1 }));

/** By the transform's definition. */
function amplitudeOnCpu(frame: number, bin: number): number {
  let [re, im] = [0, 0];
  hann.forEach((weight, i) => {
    const [sample, angle] = [weight * sound[frame * hop + i], (2 * Math.PI * bin * i) / size];
    re += sample * Math.cos(angle);
    im -= sample * Math.sin(angle);
  });
  return Math.hypot(re, im);
}

let checked = 0;
for (let pixel = 0; pixel < levels.length; pixel += 23, checked++) {
  const [frame, bin] = [pixel % count, size / 2 - Math.floor(pixel / count)];
  // As amplitudes, since near silence a rounding error is many decibels.
  const error = Math.abs(10 ** (levels[pixel] / 20) - amplitudeOnCpu(frame, bin));
  assert(error < 1e-6, `Mismatch: bin ${bin} of frame ${frame} is at ${levels[pixel]} dB`);
}

const file = process.argv.at(2);
if (file !== undefined) await savePicture(file, levels, count);
console.log(`Checked ${checked} points in the spectra of ${count} frames: all equal the CPU's.`);
