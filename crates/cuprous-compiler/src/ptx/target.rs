use std::fmt;

use crate::ir::Type;

/// A PTX ISA version, as major and minor.
type Isa = (u32, u32);

/// Every GPU from CUDA 11 on reads this version.
const BASE_ISA: Isa = (7, 0);

/// Each architecture, with the first ISA from [`BASE_ISA`] on that knows it.
const ARCHITECTURES: &[(u32, Isa)] = &[
    (35, BASE_ISA),
    (37, BASE_ISA),
    (50, BASE_ISA),
    (52, BASE_ISA),
    (53, BASE_ISA),
    (60, BASE_ISA),
    (61, BASE_ISA),
    (62, BASE_ISA),
    (70, BASE_ISA),
    (72, BASE_ISA),
    (75, BASE_ISA),
    (80, BASE_ISA),
    (86, (7, 1)),
    (87, (7, 4)),
    (88, (9, 0)),
    (89, (7, 8)),
    (90, (7, 8)),
    (100, (8, 6)),
    (101, (8, 6)),
    (103, (8, 8)),
    (107, (9, 4)),
    (110, (9, 0)),
    (120, (8, 7)),
    (121, (8, 8)),
];

/// The GPU architecture that PTX is written for. Any later GPU runs it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    sm: u32,
    isa: Isa,
}

impl Target {
    /// The newest ISA that a driver is known to read. CUDA 12.6 broke the pattern, so nothing is extrapolated.
    pub fn newest_isa((major, minor): (u32, u32)) -> Option<Isa> {
        match (major, minor) {
            (..=10, _) => None,
            (11, _) => Some((7, minor.min(8))),
            (12, ..=5) => Some((8, minor)),
            (12, _) => Some((8, minor.min(9) - 1)),
            (13, _) => Some((9, minor.min(5))),
            _ => Some((9, 5)),
        }
    }

    /// The newest target that both the GPU and a driver of that CUDA version know, if there is one.
    pub fn choose(cuda: (u32, u32), capability: (u32, u32)) -> Option<Self> {
        let newest_isa = Self::newest_isa(cuda)?;
        Self::all().filter(|target| target.capability() <= capability && target.isa <= newest_isa).last()
    }

    /// The target with a name such as `sm_70`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|target| target.to_string() == name)
    }

    /// Every target, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        ARCHITECTURES.iter().map(|&(sm, isa)| Self { sm, isa })
    }

    /// The compute capability, as major and minor.
    pub const fn capability(self) -> (u32, u32) {
        (self.sm / 10, self.sm % 10)
    }

    /// The PTX version, as major and minor.
    pub const fn isa(self) -> (u32, u32) {
        self.isa
    }

    /// The most that a multiprocessor holds.
    pub(super) const fn resident_threads(self) -> u32 {
        match self.sm {
            75 | 107 => 1024,
            ..=80 | 90 | 100 | 103 => 2048,
            _ => 1536,
        }
    }

    pub(super) const fn has_f64_atomic_add(self) -> bool {
        self.sm >= 60
    }

    pub(super) const fn has_half_atomic_add(self, ty: Type) -> bool {
        self.sm >= if matches!(ty, Type::F16) { 70 } else { 90 }
    }

    pub(super) const fn has_redux(self) -> bool {
        self.sm >= 80
    }

    /// `min.NaN`, `max.NaN` and conversion to `bf16`.
    pub(super) const fn has_ampere_floats(self) -> bool {
        self.sm >= 80
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.sm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_suits_both_driver_and_gpu() {
        let cases = [
            ((13, 0), (9, 0), Some((90, (7, 8)))),
            ((11, 4), (3, 5), Some((35, (7, 0)))),
            ((11, 7), (9, 0), Some((87, (7, 4)))),
            ((12, 6), (10, 0), Some((90, (7, 8)))),
            ((12, 8), (12, 1), Some((120, (8, 7)))),
            ((12, 9), (8, 8), Some((87, (7, 4)))),
            ((13, 0), (7, 0), Some((70, (7, 0)))),
            ((15, 2), (14, 0), Some((121, (8, 8)))),
            ((10, 2), (7, 5), None),
            ((11, 0), (3, 0), None),
        ];
        for (cuda, capability, expected) in cases {
            let chosen = Target::choose(cuda, capability).map(|target| (target.sm, target.isa));
            assert_eq!(chosen, expected, "CUDA {cuda:?} with capability {capability:?}");
        }
    }
}
