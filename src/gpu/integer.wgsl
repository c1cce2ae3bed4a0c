// The integer ops that can fault, for the type INT. They wrap, as the CPU's do.

// Shifts by 31 and by 1 leave the high word of 64 bits, or the sign of 32.
fn words_INT(x: INT) -> vec2<u32> { return vec2(u32(x), u32((x >> 31u) >> 1u)); }

fn divide_INT(a: INT, b: INT) -> INT {
    if b == INT(0) { fault(ZERO_DIVISOR, vec2(0u), 0u); }
    return a / b;
}

// Drivers differ on `%` of negative numbers.
fn remainder_INT(a: INT, b: INT) -> INT {
    return select(a - divide_INT(a, b) * b, INT(0), b < INT(0) && b + INT(1) == INT(0));
}

fn remainder_euclid_INT(a: INT, b: INT) -> INT {
    let rest = remainder_INT(a, b);
    return select(rest, select(rest + b, rest - b, b < INT(0)), rest < INT(0));
}

fn floor_divide_INT(a: INT, b: INT) -> INT {
    let rest = remainder_INT(a, b);
    return divide_INT(a, b) - INT(rest != INT(0) && (rest ^ b) < INT(0));
}

fn floor_remainder_INT(a: INT, b: INT) -> INT {
    let rest = remainder_INT(a, b);
    return select(rest, rest + b, rest != INT(0) && (rest ^ b) < INT(0));
}

fn power_INT(a: INT, b: INT) -> INT {
    if b < INT(0) { fault(NEGATIVE_POWER, words_INT(b), 0u); }
    var result = INT(1);
    var base = a;
    for (var bits = b; bits > INT(0); bits >>= 1u) {
        result = select(result, result * base, (bits & INT(1)) == INT(1));
        base *= base;
    }
    return result;
}

// The position that `index`, negative from the end, means; or `len`, after a fault.
fn resolve_INT(index: INT, len: u32) -> u32 {
    let position = select(index, index + INT(len), index < INT(0));
    if position >= INT(0) && position < INT(len) { return u32(position); }
    fault(BAD_INDEX, words_INT(index), len);
    return len;
}
