const rate = 8000;
const seconds = 8;
const notes = [262, 330, 392, 523, 440, 349, 294, 262];

const wave = (cycles: number): number => Math.sin(2 * Math.PI * cycles);

/** A plucked note each second, whose overtones die first. */
function tune(time: number): number {
  const [pitch, age] = [notes[Math.floor(time)], time % 1];
  const attack = Math.min(age / 0.02, 1);
  let sum = 0;
  for (let n = 1; n <= 5; n++) sum += (Math.exp(-(5 + 2 * n) * age) * wave(n * pitch * age)) / n;
  return attack * sum;
}

/** From 200 Hz to 3,800 Hz, ever faster. */
const sweep = (time: number): number => wave(200 * time + (1200 * time ** 3) / seconds ** 2);

/** 3,000 Hz, with a vibrato that widens. */
const whistle = (time: number): number => wave(3000 * time + 6 * time * wave(1.5 * time));

export const sound = new Float32Array(rate * seconds).map((_, i) => {
  const time = i / rate;
  return 0.4 * tune(time) + 0.2 * sweep(time) + 0.05 * whistle(time);
});
