//! The templates of `format!` and `asm!`.

/// Text, and the fields between its pieces.
pub(super) struct Template {
    /// One more than there are fields, with `{{` and `}}` undone.
    pub(super) pieces: Vec<String>,
    /// What is inside each pair of braces.
    pub(super) fields: Vec<String>,
}

impl Template {
    /// `None` if a brace has no partner.
    pub(super) fn parse(mut text: &str) -> Option<Self> {
        let (mut pieces, mut fields, mut piece) = (Vec::new(), Vec::new(), String::new());
        while let Some(brace) = text.find(['{', '}']) {
            piece.push_str(&text[..brace]);
            text = &text[brace..];
            if text.starts_with("{{") || text.starts_with("}}") {
                piece.push_str(&text[..1]);
                text = &text[2..];
                continue;
            }
            let (field, rest) = text.strip_prefix('{')?.split_once('}')?;
            pieces.push(std::mem::take(&mut piece));
            fields.push(field.trim().to_owned());
            text = rest;
        }
        pieces.push(piece + text);
        Some(Self { pieces, fields })
    }

    /// The names that its fields use: as values, and before a `$` as widths and precisions.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.fields.iter().flat_map(|field| {
            let (value, spec) = field.split_once(':').unwrap_or((field, ""));
            // The fill may be any character.
            let spec = spec.rsplit(['<', '^', '>']).next().unwrap_or(spec);
            let counts =
                spec.rsplit('$').skip(1).filter_map(|before| before.rsplit(['.', '#', '+', '-']).next());
            [value.trim()].into_iter().chain(counts.map(|name| name.trim_start_matches('0')))
        });
        names.filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_wherever_format_takes_them() {
        let template = Template::parse("{{{a}}} {} {1:x>w$} {b:+0c$.d$e} {:$<2$.*} {é :?}").unwrap();
        assert_eq!(template.names().collect::<Vec<_>>(), ["a", "w", "b", "d", "c", "é"]);
        assert_eq!(template.pieces[..2], ["{", "} "]);
        assert!(Template::parse("{ a").is_none() && Template::parse("a } b").is_none());
    }
}
