// Prices a call option by Monte Carlo, with no kernel.
//
// Each normal number is one path of the share's price. `lazy` stores no payoffs: `mean` computes
// them as it reads the numbers.
import assert from 'node:assert/strict';
import { lazy, mean, Random } from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';

const [spot, strike, rate, volatility, years, paths] = [100, 105, 0.03, 0.2, 1, 4_000_000];
const spread = volatility * Math.sqrt(years);
const median = spot * Math.exp(rate * years - spread ** 2 / 2);
using stream = Device.get().createStream();
using normals = new Random(1).normal(stream, paths, 'float64');
const payoffs = lazy([normals, median, spread, strike], (z, median, spread, strike) =>
  Math.max(median * Math.exp(spread * z) - strike, 0),
);
using average = mean(stream, payoffs);
const price = Math.exp(-rate * years) * ((await stream.download(average))[0] ?? NaN);

/** The share of a standard normal distribution that is below x, by its power series. */
function normalCdf(x: number): number {
  let sum = 0;
  for (let n = 1, term = x; n < 200; n += 2, term *= (x * x) / n) sum += term;
  return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

const d = Math.log(median / strike) / spread;
const exact = spot * normalCdf(d + spread) - strike * Math.exp(-rate * years) * normalCdf(d);
// A payoff varies less than the share's price, so this is at least three standard errors.
const tolerance = 3 * spot * Math.sqrt(Math.expm1(spread ** 2) / paths);
assert(Math.abs(price - exact) < tolerance, `Mismatch: the price is ${price}, and not ${exact}`);
console.log(
  `Checked ${paths} paths: the price is ${price.toFixed(3)}, and ${exact.toFixed(3)} by Black-Scholes.`,
);
