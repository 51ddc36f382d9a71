//! Long and deep kernels compile, on the 2 MiB stack of a test's thread.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Axis, Binary, Compare, Coordinate, Type, Value};
use cuprous_compiler::opt::{self, Launch};
use cuprous_compiler::verify::verify;

/// A kernel on one array, with a running value.
struct Large {
    b: Builder,
    array: Value,
    len: Value,
    x: Value,
}

impl Large {
    fn plus(&mut self, value: Value, n: u64) -> Value {
        let n = self.b.constant(n);
        self.b.add(value, n)
    }

    fn load(&mut self, index: Value) -> Value {
        let is_inside = self.b.compare(Compare::Lt, index, self.len);
        self.b.check(is_inside, &["index ", ""], &[index]);
        let place = self.b.offset(self.array, index, 8);
        self.b.load(Type::U64, place.into(), Access::ReadOnly)
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self, Value)) {
        let (zero, after) = (self.b.constant(0u64), self.b.begin_block());
        let (again, i) = self.b.begin_loop(&[zero]);
        let goes_on = self.b.compare(Compare::Lt, i[0], self.len);
        self.b.jump_unless(goes_on, after);
        body(self, i[0]);
        let next = self.plus(i[0], 1);
        self.b.jump(again, &[next]);
        self.b.end();
        self.b.end();
    }

    /// Keeps the item at `index`.
    fn copy(&mut self, index: Value) {
        let item = self.load(index);
        self.b.store(self.array.into(), item, Access::Volatile);
    }

    fn nest(&mut self, depth: u64) {
        self.repeat(|k, i| {
            k.x = k.b.add(k.x, i);
            k.copy(k.x);
            if depth > 1 {
                k.nest(depth - 1);
            }
        });
    }
}

/// The text of a variant, for an array that is long enough.
fn specialised(build: impl FnOnce(&mut Large)) -> String {
    let mut b = Builder::new("large", [64, 1, 1]);
    let (array, len) = (b.param(Type::GlobalPtr), b.param(Type::U64));
    let thread = b.coordinate(Coordinate::Thread, Axis::X);
    let mut k = Large { x: b.convert(Type::U64, thread), b, array, len };
    build(&mut k);
    let optimised = opt::optimise(&verify(k.b.finish()).unwrap()).unwrap();
    let launch = Launch { blocks: [1; 3], shared_bytes: 0, args: &[256, 1_000_003] };
    opt::specialise(&optimised, Some(launch)).unwrap().0.to_string()
}

#[test]
fn ten_thousand_accesses_lose_their_checks() {
    let text = specialised(|k| {
        for n in 0..10_000 {
            let index = k.plus(k.x, n);
            k.copy(index);
        }
    });
    assert_eq!(["check", "store"].map(|word| text.matches(word).count()), [0, 10_000]);
}

#[test]
fn loops_nest_thirty_deep() {
    assert!(specialised(|k| k.nest(30)).matches("loop").count() >= 30);
}

#[test]
fn a_pointer_may_be_a_long_chain_of_offsets() {
    let text = specialised(|k| {
        k.array = (0..20_000).fold(k.array, |pointer, _| k.b.offset(pointer, k.x, 8));
        k.copy(k.x);
    });
    assert_eq!(text.matches("load").count(), 1);
}

#[test]
fn a_loop_with_a_long_chain_of_products_is_not_copied() {
    let text = specialised(|k| {
        k.repeat(|k, i| {
            let index = (0..20_000).fold(i, |product, _| k.b.mul(product, k.len));
            k.copy(index);
        });
    });
    assert_eq!(text.matches("load").count(), 1);
}

#[test]
fn a_stride_may_use_each_of_its_parts_twice() {
    let text = specialised(|k| {
        let stride = (0..100).fold(k.plus(k.len, 3), |power, _| {
            let square = k.b.mul(power, power);
            k.b.binary(Binary::Rem, square, k.len)
        });
        k.repeat(|k, i| {
            let index = k.b.mul(i, stride);
            k.copy(index);
        });
    });
    assert_eq!(text.matches("rem").count(), 100);
}
