//! Tells PTX, cubins and fatbins apart. The driver is given no length, so it would read past a short one.

const ELF: &[u8] = b"\x7fELF";
const FATBIN: &[u8] = &0xba55_ed50u32.to_le_bytes();

/// What is plainly wrong with `image`, if anything.
pub(crate) fn defect(image: &[u8]) -> Option<&'static str> {
    let number = |at: usize, size: usize| {
        let bytes = image.get(at..at + size)?;
        Some(bytes.iter().rfold(0u128, |high, &byte| high << 8 | u128::from(byte)))
    };
    let table_end = |offset, entry| Some(number(offset, 8)? + number(entry, 2)? * number(entry + 2, 2)?);
    let end = if image.starts_with(ELF) {
        // The tables of segments and of sections follow what they describe.
        table_end(32, 54).zip(table_end(40, 58)).map(|(segments, sections)| segments.max(sections))
    } else if image.starts_with(FATBIN) {
        number(6, 2).zip(number(8, 8)).map(|(header, rest)| header + rest)
    } else {
        let text = image.split(|&byte| byte == 0).next().unwrap_or_default();
        let is_ptx = text.windows(8).any(|word| word == b".version");
        return (!is_ptx).then_some("the image is not PTX, a cubin or a fatbin");
    };
    end.is_none_or(|end| end > image.len() as u128).then_some("the image is shorter than its header says")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_of_a_binary_is_too_short() {
        let mut cubin = [ELF, &[0; 188]].concat();
        (cubin[40], cubin[58], cubin[60]) = (64, 64, 2);
        let fatbin = [FATBIN, &[1, 0, 16, 0, 24], &[0; 31]].concat();
        for image in [cubin, fatbin] {
            assert_eq!(defect(&image), None);
            for len in 4..image.len() {
                assert_eq!(defect(&image[..len]), Some("the image is shorter than its header says"));
            }
        }
    }

    #[test]
    fn anything_else_must_be_ptx() {
        assert_eq!(defect(b"// saxpy\n.version 7.0\n\0"), None);
        for image in [&b""[..], b"__global__ void f() {}", b"\0.version 7.0"] {
            assert_eq!(defect(image), Some("the image is not PTX, a cubin or a fatbin"));
        }
    }
}
