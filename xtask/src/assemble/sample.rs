//! Chooses the kernels that one release of ptxas gets, since all of them take it minutes.

use std::collections::HashSet;

/// An instruction or a directive with its modifiers, and the kinds of its operands.
fn form(line: &str) -> Vec<&str> {
    let words = line.split([' ', ',', ';', '+', '[', ']', '{', '}']).filter(|word| !word.is_empty());
    // Numbers, registers and names differ from others of their kind only from a digit or an underscore on.
    words
        .map(|word| {
            if word.contains('.') {
                word
            } else {
                word.split(|own: char| own.is_ascii_digit() || own == '_').next().unwrap_or(word)
            }
        })
        .collect()
}

/// For each module, whether it is this release's share, or the first to have some form of line.
pub(super) fn choose(modules: &[&str], release: usize, releases: usize) -> Vec<bool> {
    let mut seen = HashSet::new();
    let (mut chosen, mut order): (Vec<bool>, Vec<usize>) =
        (0..modules.len()).map(|n| (n % releases == release, n)).unzip();
    order.sort_by_key(|&n| (!chosen[n], modules[n].len()));
    for n in order {
        let before = seen.len();
        seen.extend(modules[n].lines().map(form));
        chosen[n] |= seen.len() > before;
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_gets_its_share_and_every_form() {
        let modules = [
            "add.u32 %r1, %r2, 3;",
            "add.u32 %r7, %r8, 0x9;",
            "add.u32 %r1, %r2, %r3;",
            "add.s32 %r1, %r2, 3;",
        ];
        assert_eq!(choose(&modules, 0, 4), [true, false, true, true]);
        assert_eq!(choose(&modules, 1, 4), [false, true, true, true]);
    }
}
