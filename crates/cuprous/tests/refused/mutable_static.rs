//! rustc evaluates constants only once the types are right, so this case needs a file of its own.

static mut COUNTER: u32 = 0;

#[cuprous::kernel]
fn count() {
    unsafe { COUNTER += 1 };
}

fn main() {
    count(cuprous::Grid::new(1, 1)).unwrap();
}
