//! Reductions, whose result every thread gets.

use cuprous_compiler::ir::{Binary, Compare, Constant, Shuffle, Type, Value, WARP_SIZE};

use super::team::{Combine, Leaves, Team, distances};

impl Team<'_> {
    pub(super) fn reduce_warp(&mut self, mut value: Leaves) -> Leaves {
        let Some(op) = self.symmetric_op() else {
            let total = self.reduce_to_first(value, self.seat.lanes, self.t.b.kernel().block_len());
            return self.shuffle(Shuffle::Index, &total, 0);
        };
        let ty = self.t.b.ty(value[0]);
        if ty.is_integer() && ty.bits() == 32 {
            return vec![self.t.b.reduce(op, value[0])];
        }
        for distance in distances(WARP_SIZE) {
            let other = self.shuffle(Shuffle::Xor, &value, distance);
            value = self.combined(&value, &other);
        }
        value
    }

    /// The operation, if every lane of a warp can apply it alike.
    fn symmetric_op(&self) -> Option<Binary> {
        match self.combine {
            Combine::Op(op) if self.has_whole_warps() => Some(op),
            _ => None,
        }
    }

    /// Leaves in lane 0 the total of the first `lanes`, which are no more than `most`.
    fn reduce_to_first(&mut self, mut value: Leaves, lanes: Value, most: u32) -> Leaves {
        for distance in distances(most) {
            let later = self.shuffle(Shuffle::Down, &value, distance);
            let place = self.apply(Binary::And, self.seat.lane, 2 * distance - 1);
            let source = self.apply(Binary::Add, self.seat.lane, distance);
            let (leads, has_partner) = (self.is(place, 0), self.t.b.compare(Compare::Lt, source, lanes));
            let takes_part = self.t.b.and(leads, has_partner);
            value = self.combined_if(takes_part, &value, &later, &value);
        }
        value
    }

    pub(super) fn reduce_block(&mut self, value: Leaves) -> Leaves {
        let total = match self.symmetric_op() {
            Some(_) => self.reduce_warp(value),
            None => self.reduce_to_first(value, self.seat.lanes, WARP_SIZE),
        };
        let (is_first_lane, warps) = (self.is(self.seat.lane, 0), self.warps());
        let slots = self.gather(is_first_lane, &total, self.combine != Combine::Closure);
        match self.combine {
            Combine::Closure => self.reduce_in_first_warp(slots, is_first_lane),
            Combine::Op(_) if self.prefers_serial() => {
                let totals = self.load_all(slots, warps).into_iter();
                totals.reduce(|all, next| self.combined(&all, &next)).unwrap_or(total)
            }
            Combine::Op(op) => {
                // Lanes beyond the last warp repeat its total, which only a sum would notice.
                let mut own = self.load_by_lane(slots, warps);
                if op == Binary::Add {
                    let (is_spare, nothing) = (self.reaches(self.seat.lane, warps), self.neutral_terms(&own));
                    own = self.select(is_spare, &nothing, &own);
                }
                self.reduce_warp(own)
            }
        }
    }

    fn neutral_terms(&mut self, like: &[Value]) -> Leaves {
        let b = &mut self.t.b;
        let neutral =
            |ty: Type| if ty.is_float() { Constant::from_f64(ty, -0.0) } else { Constant::whole(ty, 0) };
        like.iter().map(|&leaf| b.constant(neutral(b.ty(leaf)))).collect()
    }

    /// A closure might give each thread something else, so one works out the result for all.
    fn reduce_in_first_warp(&mut self, slots: Value, is_first_lane: Value) -> Leaves {
        let (result, is_first_warp, warps) = (self.slots(1), self.is(self.seat.warp, 0), self.warps());
        self.when(is_first_warp, |team| {
            let (own, lanes) = (team.load_by_lane(slots, warps), team.t.b.constant(warps));
            let total = team.reduce_to_first(own, lanes, warps);
            team.when(is_first_lane, |team| team.store(result, team.seat.lane, &total));
        });
        self.t.b.barrier();
        self.load_all(result, 1).concat()
    }
}
