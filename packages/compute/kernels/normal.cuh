// Two normal values from random bits, by Box and Muller's method: a radius from the first half, and
// an angle from the second.
#pragma once

// The greatest power's coefficient comes first.
template <class... Rest>
INLINE float polynomial(float x, float sum, Rest... rest) {
  ((sum = fmaf(sum, x, rest)), ...);
  return sum;
}

// Rounded as sqrtf is, but without that function's branch for 0 and subnormal values.
INLINE float root(float value) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
  const float guess = value * inverse;
  return fmaf(fmaf(-guess, guess, value), inverse * 0.5f, guess);
}

// The hardware's logarithm and sine may differ between GPUs, and the library's take twice as long
// as these polynomials. Each is a minimax fit, within 6e-8.
INLINE float2 normal_pair(unsigned radius_bits, unsigned angle_bits) {
  // A fraction in (0, 1], as (1 + rest) * 2^exponent with 1 + rest between sqrt(1/2) and sqrt(2).
  const int fraction = __float_as_int(fmaf(radius_bits, 0x1p-32f, 0x1p-33f));
  const int exponent = (fraction - 0x3f3504f3) & 0xff800000;
  const float rest = __int_as_float(fraction - exponent) - 1;
  // -2 log(1 + rest) / rest
  const float ratio = polynomial(rest, -1.791960631e-01f, 2.896427203e-01f, -2.983478986e-01f,
                                 3.308749212e-01f, -3.991683239e-01f, 5.000589145e-01f,
                                 -6.666832095e-01f, 9.999995549e-01f, -1.999999950f);
  constexpr float ln2 = 0.6931471806f;
  const float radius = root(fmaf(exponent, -2 * ln2 * 0x1p-23f, fmaf(rest, ratio, 1e-30f)));

  // An angle within 45 degrees of 0, in units of 45 degrees. Two more bits choose its quadrant.
  const float angle = __int_as_float(angle_bits & 0x7fffff | 0x40000000) - 3;
  const float square = angle * angle;
  const float sine = angle * polynomial(square, -3.595450773e-05f, 2.490007127e-03f,
                                        -8.074543483e-02f, 7.853981610e-01f);
  const float cosine =
      polynomial(square, -3.188805076e-04f, 1.584991526e-02f, -3.084242536e-01f, 1.0f);
  const float signed_radius = __int_as_float(__float_as_int(radius) ^ angle_bits & 0x80000000);
  const float x = signed_radius * cosine, y = signed_radius * sine;
  return angle_bits & 0x40000000 ? float2{y, x} : float2{x, y};
}

INLINE double2 normal_pair(uint64 radius_bits, uint64 angle_bits) {
  const double radius = sqrt(-2 * log(fma((double)radius_bits, 0x1p-64, 0x1p-65)));
  double sine, cosine;
  sincospi((angle_bits >> 11) * 0x1p-52, &sine, &cosine);
  return {radius * cosine, radius * sine};
}
