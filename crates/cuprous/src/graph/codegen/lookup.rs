//! Finding a place in a table. Each of its axes has two words: the length and the stride.

use std::panic::Location;

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Binary, Compare, Type, Value};

use super::access::Addressing;
use super::params::Params;
use crate::Side;

/// `place`, moved by `indices`. One that is out of range fails, and blames `line`.
pub(super) fn indexed(
    b: &mut Builder,
    params: &mut Params,
    mut place: Value,
    element: &Layout,
    first_word: usize,
    indices: &[Value],
    line: &'static Location,
) -> Value {
    b.locate(line.into());
    for (word, &index) in (first_word..).step_by(2).zip(indices) {
        let [len, stride] = [word, word + 1].map(|word| params.word(b, word, Type::I64));
        let index = checked_index(b, index, len);
        let offset = b.mul(index, stride);
        place = b.offset(place, offset, element.bytes);
    }
    place
}

/// The `i64` `index` from 0 to below `len`, where -1 is the last. It fails if there is none.
pub(crate) fn checked_index(b: &mut Builder, index: Value, len: Value) -> Value {
    let zero = b.whole(Type::I64, 0);
    let (is_negative, from_end) = (b.compare(Compare::Lt, index, zero), b.add(index, len));
    let absolute = b.select(is_negative, from_end, index);
    let [unsigned, limit] = [absolute, len].map(|number| b.convert(Type::U64, number));
    let is_inside = b.compare(Compare::Lt, unsigned, limit);
    b.check(is_inside, &["index ", " is outside an axis of length ", ""], &[index, len]);
    absolute
}

/// How many elements of the sorted table come before `value`. Every thread takes the same number of turns.
pub(super) fn search(
    b: &mut Builder,
    params: &mut Params,
    addressing: &Addressing,
    (table, first): (usize, Value),
    first_word: usize,
    value: Value,
    side: Side,
) -> Value {
    let [len, stride] = [first_word, first_word + 1].map(|word| params.word(b, word, Type::I64));
    let [zero, one] = [0, 1].map(|n| b.whole(Type::I64, n));
    // The answer is from `low` to `low + left`.
    let [low, left] = [zero, len].map(|initial| b.variable(initial));
    let is_open = |b: &mut Builder| {
        let left = b.read(left);
        b.compare(Compare::Lt, zero, left)
    };
    b.repeat_while(is_open, |b| {
        let (start, count) = (b.read(low), b.read(left));
        let half = b.binary(Binary::Shr, count, one);
        let middle = b.add(start, half);
        let offset = b.mul(middle, stride);
        let place = b.offset(first, offset, addressing.element(table).bytes);
        let found = addressing.load_from(b, params, place, table, 1)[0][0];
        let goes_after = match side {
            Side::Left => sorts_before(b, found, value),
            Side::Right => {
                let goes_before = sorts_before(b, value, found);
                b.not(goes_before)
            }
        };
        let rest = b.sub(count, half);
        let later = b.add(start, rest);
        let start = b.select(goes_after, later, start);
        b.write(low, start);
        b.write(left, half);
    });
    b.read(low)
}

/// `<`, with NaN after everything else.
fn sorts_before(b: &mut Builder, first: Value, second: Value) -> Value {
    let (is_number, is_no_less) =
        (b.compare(Compare::Eq, first, first), b.compare(Compare::Le, second, first));
    let is_less = b.not(is_no_less);
    b.and(is_number, is_less)
}
