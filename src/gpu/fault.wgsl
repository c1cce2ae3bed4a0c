const BAD_INDEX = 1u;
const ZERO_DIVISOR = 2u;
const NEGATIVE_POWER = 3u;

// Keeps the first fault for a read to find: its kind, the two words of the value, and the axis's length.
fn fault(kind: u32, value: vec2<u32>, len: u32) {
    // The bit above the kind claims the record.
    if atomicOr(&fault_record[0], 256u) == 0u {
        atomicStore(&fault_record[1], value.x);
        atomicStore(&fault_record[2], value.y);
        atomicStore(&fault_record[3], len);
        atomicOr(&fault_record[0], kind);
    }
}
