// Drivers compile floats as if NaN, infinities and rounding did not exist. These functions look at bits instead.

// Hides a value from the optimiser, which cannot know that the first parameter is zero.
fn opaque(bits: u32) -> f32 { return bitcast<f32>(bits ^ parameters[0].x); }
fn keep(x: f32) -> f32 { return opaque(bitcast<u32>(x)); }

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
fn nan() -> f32 { return opaque(0x7fc00000u); }
fn size_bits(x: f32) -> u32 { return bitcast<u32>(x) & ~SIGN; }
fn has_sign(x: f32) -> bool { return bitcast<u32>(x) >= SIGN; }
fn is_nan(x: f32) -> bool { return size_bits(x) > INFINITY; }
fn is_infinite(x: f32) -> bool { return size_bits(x) == INFINITY; }
fn is_finite(x: f32) -> bool { return size_bits(x) < INFINITY; }
fn with_sign(x: f32, of_other: f32) -> f32 { return bitcast<f32>(size_bits(x) | (bitcast<u32>(of_other) & SIGN)); }

fn ordered(a: f32, b: f32) -> bool { return max(size_bits(a), size_bits(b)) <= INFINITY; }
fn equal(a: f32, b: f32) -> bool { return (a == b) & ordered(a, b); }
fn less(a: f32, b: f32) -> bool { return (a < b) & ordered(a, b); }
fn less_equal(a: f32, b: f32) -> bool { return (a <= b) & ordered(a, b); }
fn maximum(a: f32, b: f32) -> f32 { return select(b, a, less_equal(b, a) | is_nan(a)); }
fn minimum(a: f32, b: f32) -> f32 { return select(b, a, less_equal(a, b) | is_nan(a)); }
fn square_root(x: f32) -> f32 { return select(sqrt(x), nan(), less(x, 0.0)); }

// Division is defined only for divisors below 2^126.
fn divide(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, size_bits(b) >= 0x7e800000u);
    return keep(a * scale) / keep(b * scale);
}

// The product and the quotient of the chain rule, in which zero wins over an infinity or NaN.
fn times(a: f32, b: f32) -> f32 { return select(keep(a * b), 0.0, min(size_bits(a), size_bits(b)) == 0u); }
fn over(a: f32, b: f32) -> f32 { return select(divide(a, b), 0.0, size_bits(a) == 0u || is_infinite(b)); }

// The nearest `f16`, ties to even. A plain conversion may round either way, and has no rule for overflow.
fn round_to_half(x: f32) -> f32 {
    let size = size_bits(x);
    if size > INFINITY { return x; }
    if size >= 0x477ff000u { return with_sign(opaque(INFINITY), x); }
    if size < 0x38800000u { return with_sign(keep(round(abs(x) * 16777216.0)) / 16777216.0, x); }
    return with_sign(bitcast<f32>((size + 0xfffu + ((size >> 13u) & 1u)) & ~0x1fffu), x);
}

// A finite size as `significand * 2^(exponent - 150)`.
fn significand(size: u32) -> u32 { return (size & 0x7fffffu) | select(0u, 0x800000u, size >= 0x800000u); }
fn exponent(size: u32) -> u32 { return max(size >> 23u, 1u); }

// A normal number as `near_one * 2^nearest_exponent`, with the first from 0.75 to 1.5 in size. Any other stays as it is.
fn nearest_exponent(x: f32) -> i32 {
    let size = size_bits(x);
    return select(0, i32((size + 0x400000u) >> 23u) - 127, size >= 0x800000u && size < INFINITY);
}
fn near_one(x: f32) -> f32 { return bitcast<f32>(bitcast<i32>(x) - (nearest_exponent(x) << 23u)); }

// `x * 2^power`, in two steps so that each factor is within range.
fn scaled(x: f32, power: f32) -> f32 {
    let total = i32(clamp(power + f32(nearest_exponent(x)), -250.0, 250.0));
    let half = total / 2;
    return keep(near_one(x) * bitcast<f32>((half + 127) << 23u)) * bitcast<f32>((total - half + 127) << 23u);
}

// Exact, by long division of the significands, eight bits at a time.
fn remainder(a: f32, b: f32) -> f32 {
    let top = size_bits(a);
    let bottom = size_bits(b);
    if top >= INFINITY || bottom > INFINITY || bottom == 0u { return nan(); }
    if top < bottom { return a; }
    var rest = significand(top) % significand(bottom);
    for (var bits = exponent(top) - exponent(bottom); bits > 0u; bits -= min(bits, 8u)) {
        rest = (rest << min(bits, 8u)) % significand(bottom);
    }
    return with_sign(keep(f32(rest) / 8388608.0) * bitcast<f32>(exponent(bottom) << 23u), a);
}

fn remainder_euclid(a: f32, b: f32) -> f32 {
    let rest = remainder(a, b);
    return select(rest, rest + abs(b), less(rest, 0.0));
}

fn is_opposed(rest: f32, b: f32) -> bool { return size_bits(rest) != 0u && has_sign(rest) != has_sign(b); }

fn floor_remainder(a: f32, b: f32) -> f32 {
    let rest = remainder(a, b);
    return with_sign(select(rest, keep(rest + b), is_opposed(rest, b)), b);
}

fn floor_divide(a: f32, b: f32) -> f32 {
    if size_bits(b) == 0u { return divide(a, b); }
    let rest = remainder(a, b);
    if is_nan(rest) { return rest; }
    let whole = round(divide(keep(a - rest), b)) - f32(is_opposed(rest, b));
    return bitcast<f32>(size_bits(whole) | ((bitcast<u32>(a) ^ bitcast<u32>(b)) & SIGN));
}

// It compares bits, since a device may take the least numbers for zero.
fn next_after(a: f32, b: f32) -> f32 {
    if !ordered(a, b) { return nan(); }
    if bitcast<u32>(a) == bitcast<u32>(b) || (size_bits(a) | size_bits(b)) == 0u { return b; }
    if size_bits(a) == 0u { return opaque(1u | (bitcast<u32>(b) & SIGN)); }
    let is_outward = has_sign(a) == has_sign(b) && size_bits(a) < size_bits(b);
    return opaque(select(bitcast<u32>(a) - 1u, bitcast<u32>(a) + 1u, is_outward));
}

// A number that rounds to the next `f16`: the step is from 0.625 to 1.25 times the gap.
fn next_half(a: f32, b: f32) -> f32 {
    if !ordered(a, b) { return nan(); }
    if a == b { return b; }
    if is_infinite(a) { return with_sign(65504.0, a); }
    let step = max(abs(a) * (1.25 / 2048.0), 1.0 / 16777216.0);
    return with_sign(keep(a + select(-step, step, a < b)), select(a, b, size_bits(a) == 0u));
}

fn hypot(a: f32, b: f32) -> f32 {
    if is_infinite(a) || is_infinite(b) { return opaque(INFINITY); }
    if !ordered(a, b) { return nan(); }
    let longer = max(abs(a), abs(b));
    if longer == 0.0 { return longer; }
    let ratio = divide(min(abs(a), abs(b)), longer);
    return longer * sqrt(1.0 + ratio * ratio);
}

// The argument of `atan` for the angle of `(|x|, |y|)`, which `place_angle` then moves to its quadrant.
fn slope(y: f32, x: f32) -> f32 {
    if is_infinite(y) && is_infinite(x) { return 1.0; }
    if size_bits(y) == 0u && !is_nan(x) { return 0.0; }
    return divide(abs(y), abs(x));
}

fn place_angle(angle: f32, y: f32, x: f32) -> f32 {
    return with_sign(select(angle, 3.14159265358979 - angle, has_sign(x)), y);
}

// `a` to the power `b`, given `e^(b ln|a|)`, with C's special cases. Small whole powers are products.
fn power(a: f32, b: f32, by_logarithm: f32) -> f32 {
    if size_bits(b) == 0u || equal(a, 1.0) || (equal(a, -1.0) && is_infinite(b)) { return 1.0; }
    if !ordered(a, b) { return nan(); }
    let whole = equal(floor(b), b) || is_infinite(b);
    if less(a, 0.0) && is_finite(a) && !whole { return nan(); }
    var size = by_logarithm;
    if whole && less_equal(abs(b), 32.0) {
        var base = select(abs(a), divide(1.0, abs(a)), b < 0.0);
        size = 1.0;
        for (var bits = u32(abs(b)); bits > 0u; bits >>= 1u) {
            size = select(size, size * base, (bits & 1u) == 1u);
            base *= base;
        }
    }
    let odd = whole && less(abs(b), 16777216.0) && (u32(abs(b)) & 1u) == 1u;
    return select(size, with_sign(size, a), odd);
}

// The bits of 1 / (2 pi) after the point, behind a word of zeros.
const TURNS = array<u32, 8>(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0u);

fn turn_bits(skipped: u32) -> u32 {
    var table = TURNS;
    let shift = skipped % 32u;
    return (table[skipped / 32u] << shift) | ((table[skipped / 32u + 1u] >> 1u) >> (31u - shift));
}

// An angle that the kernels can take: `x` itself below 2^17, and otherwise `x` less its whole turns.
fn small_angle(x: f32) -> f32 {
    let size = size_bits(x);
    if size < 0x48000000u || size >= INFINITY { return x; }
    // The table's bits before these give whole turns, and those after are lost in rounding.
    let skipped = exponent(size) - 118u;
    let m = significand(size);
    let low = turn_bits(skipped + 32u);
    let carry = (m >> 12u) * (low >> 20u) + (((m & 0xfffu) * (low >> 20u) + (m >> 12u) * ((low >> 8u) & 0xfffu)) >> 12u);
    let angle = f32(bitcast<i32>(m * turn_bits(skipped) + carry)) * (6.28318530717959 / 4294967296.0);
    return select(angle, -angle, has_sign(x));
}
