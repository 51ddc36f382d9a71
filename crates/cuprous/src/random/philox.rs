//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3" (2011).

use cuprous_compiler::ir::Binary;
use cuprous_macros::library;

use crate::twin::methods::binary;

const ROUNDS: usize = 10;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// The block at `counter`. Each `u64` stands for two words, the low one first.
#[library]
pub(super) fn philox(counter: [u64; 2], key: u64) -> [u32; 4] {
    let ([mut a, mut b], [mut c, mut d]) = (words(counter[0]), words(counter[1]));
    let mut key = words(key);
    for _ in 0..ROUNDS {
        let ([a_low, a_high], [c_low, c_high]) = (product(a, MULTIPLIERS[0]), product(c, MULTIPLIERS[1]));
        (a, b, c, d) = (c_high ^ b ^ key[0], c_low, a_high ^ d ^ key[1], a_low);
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    [a, b, c, d]
}

#[library]
fn words(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

/// Its two words. The JIT makes one instruction of them, but two of a 64-bit product.
#[library]
fn product(a: u32, b: u32) -> [u32; 2] {
    [a.wrapping_mul(b), high_word(a, b)]
}

#[library]
#[intrinsic(|t, args| binary(t, args, Binary::MulHigh))]
fn high_word(a: u32, b: u32) -> u32 {
    words(a as u64 * b as u64)[1]
}

#[cfg(test)]
mod tests {
    use super::philox;

    /// The known answers that the authors publish with Random123.
    #[test]
    fn blocks_are_the_published_ones() {
        assert_eq!(philox([0; 2], 0), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(philox([u64::MAX; 2], u64::MAX), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
        assert_eq!(
            philox([0x85a308d3_243f6a88, 0x03707344_13198a2e], 0x299f31d0_a4093822),
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]
        );
    }
}
