//! The first line of a Matrix Market file.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Pattern,
    /// Or integer: the type that is asked for decides how they are read.
    Real,
    Complex,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

pub(super) struct Banner {
    /// It has one size and one index, and is a column.
    pub(super) is_vector: bool,
    /// It lists every element by columns, without indices.
    pub(super) is_dense: bool,
    pub(super) field: Field,
    pub(super) symmetry: Symmetry,
}

impl Banner {
    pub(super) fn parse<'t>(words: impl Iterator<Item = &'t str>) -> Result<Self, String> {
        let line = words.take(8).collect::<Vec<_>>().join(" ").to_ascii_lowercase();
        let Some(rest) = line
            .strip_prefix('%')
            .and_then(|line| line.trim_start_matches(['%', ' ']).strip_prefix("matrixmarket"))
        else {
            return Err("it is no Matrix Market file, which starts like `%%MatrixMarket matrix coordinate real general`".into());
        };
        let mut banner =
            Self { is_vector: false, is_dense: false, field: Field::Real, symmetry: Symmetry::General };
        for word in rest.split_whitespace() {
            match word {
                "matrix" | "coordinate" | "real" | "double" | "integer" | "unsigned-integer" | "general" => {}
                "vector" => banner.is_vector = true,
                "array" => banner.is_dense = true,
                "pattern" => banner.field = Field::Pattern,

                "complex" => banner.field = Field::Complex,
                "symmetric" => banner.symmetry = Symmetry::Symmetric,
                "skew-symmetric" => banner.symmetry = Symmetry::Skew,
                "hermitian" => banner.symmetry = Symmetry::Hermitian,
                _ => return Err(format!("`{word:.40}` is no word of a Matrix Market banner")),
            }
        }
        if banner.is_dense && banner.field == Field::Pattern {
            return Err("an array cannot be a pattern".into());
        }
        Ok(banner)
    }
}
