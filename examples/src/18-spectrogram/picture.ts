import { writeFile } from 'node:fs/promises';
import { PNG } from 'pngjs';

/** The decibels below full scale that get a colour. */
const range = 72;
/** Red, green and blue, from silence to full scale. */
const palette = [
  [8, 6, 24],
  [70, 20, 110],
  [190, 55, 90],
  [250, 150, 30],
  [255, 255, 210],
];

function colourOf(decibels: number): number[] {
  // Steps of a decibel are too fine to see, and keep the file small.
  const place = Math.min(Math.max(1 + Math.round(decibels) / range, 0), 1) * (palette.length - 1);
  const [below, above] = [palette[Math.floor(place)], palette[Math.ceil(place)]];
  return below.map((value, i) => value + (above[i] - value) * (place % 1));
}

/** `levels` has the decibels of each pixel, row by row. */
export async function savePicture(
  file: string,
  levels: Float32Array,
  width: number,
): Promise<void> {
  const image = new PNG({ width, height: levels.length / width });
  levels.forEach((level, i) => image.data.set([...colourOf(level), 255], 4 * i));
  await writeFile(file, PNG.sync.write(image, { colorType: 2, filterType: 0, deflateStrategy: 0 }));
}
