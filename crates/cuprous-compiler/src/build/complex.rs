//! Complex arithmetic, with the formulas of `num_complex`, so that results match it bit for bit.

use super::Builder;
use crate::ir::{Binary, Value};

impl Builder {
    /// `+`, `-`, `*` or `/`, as real and imaginary part. An operand of one part is real.
    pub fn complex_binary(&mut self, op: Binary, a: &[Value], b: &[Value]) -> Option<[Value; 2]> {
        use Binary::{Add, Div, Mul, Sub};
        Some(match (op, a, b) {
            (Add | Sub, &[re, im], &[x, y]) => [self.binary(op, re, x), self.binary(op, im, y)],
            (Add | Sub, &[re, im], &[x]) => [self.binary(op, re, x), im],
            (Add, &[re], &[x, y]) => [self.add(re, x), y],
            (Sub, &[re], &[x, y]) => {
                let zero = self.whole(self.ty(y), 0);
                [self.sub(re, x), self.sub(zero, y)]
            }
            (Mul, &[re, im], &[x, y]) => {
                [self.products(Sub, [re, x], [im, y]), self.products(Add, [re, y], [im, x])]
            }
            (Mul | Div, &[re, im], &[x]) | (Mul, &[x], &[re, im]) => {
                [re, im].map(|part| self.binary(op, part, x))
            }
            (Div, &[re, im], &[x, y]) => {
                let norm = self.products(Add, [x, x], [y, y]);
                let scaled = [self.products(Add, [re, x], [im, y]), self.products(Sub, [im, x], [re, y])];
                scaled.map(|part| self.binary(Div, part, norm))
            }
            (Div, &[re], &[x, y]) => {
                let norm = self.products(Add, [x, x], [y, y]);
                let [real, imaginary] = [x, y].map(|part| {
                    let scaled = self.mul(re, part);
                    self.binary(Div, scaled, norm)
                });
                let zero = self.whole(self.ty(y), 0);
                [real, self.sub(zero, imaginary)]
            }
            _ => return None,
        })
    }

    fn products(&mut self, op: Binary, left: [Value; 2], right: [Value; 2]) -> Value {
        let [left, right] = [left, right].map(|[a, b]| self.mul(a, b));
        self.binary(op, left, right)
    }
}
