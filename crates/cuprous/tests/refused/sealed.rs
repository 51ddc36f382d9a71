use cuprous::prelude::*;

#[derive(Clone, Copy, Element)]
struct Cell(f32);

impl StoredMut<Cell> for View<'_, Cell> {}

fn main() {}
