//! Arithmetic that NVIDIA's assembler gets wrong if the PTX for it is written in the obvious way.

use cuprous::Result;
use cuprous::prelude::*;

crate::cases![constant_factors_and_extensions_keep_all_their_bits];

#[device]
fn awkward(x: u64, unsigned: u32, signed: i32) -> [u64; 8] {
    let s = x.wrapping_add(1);
    let horner = |c: u64, by: u64| (0..4).fold(0u64, |h, _| h.wrapping_mul(by).wrapping_add(c));
    [
        (s << 16).wrapping_mul(0x3_0000).wrapping_add(s),
        horner(s << 31, 31),
        horner(s.wrapping_mul(48), (1 << 28) - 1),
        horner(s.wrapping_mul(3 << 28), 33u64.wrapping_neg()),
        ((unsigned as i64) << 5) as u64,
        ((unsigned.max(7) as i64) << 16) as u64,
        (signed as u64) << 5,
        ((signed as u32 as i64) << 9) as u64,
    ]
}

#[kernel]
fn evaluate(x: u64, unsigned: u32, signed: i32, out: &mut [[u64; 8]]) {
    let t = thread::local_x();
    if t == 0 {
        // The assembler has other instructions for what is the same in all threads.
        out[0] = awkward(x, unsigned, signed);
    } else {
        out[t] = awkward(x + t as u64, unsigned + t as u32, signed + t as i32);
    }
}

fn constant_factors_and_extensions_keep_all_their_bits(dev: &Device) -> Result<()> {
    let (x, unsigned, signed, mut out) = (0x1234_5678_9abc, 0xff00_0001, -16_777_215, Array::zeros(dev, 2)?);
    evaluate(Grid::new(1, 2), x, unsigned, signed, &mut out)?;
    assert_eq!(out.to_vec()?, [awkward(x, unsigned, signed), awkward(x + 1, unsigned + 1, signed + 1)]);
    Ok(())
}
