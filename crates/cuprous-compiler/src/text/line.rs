//! Reads the words, strings and punctuation of one line.

use std::str::{Chars, FromStr};

use super::ParseError;

pub(super) type Parsed<T> = Result<T, ParseError>;

/// What is left of a line. It never starts with white space.
#[derive(Clone, Copy)]
pub(super) struct Line<'t> {
    number: usize,
    rest: &'t str,
}

impl<'t> Line<'t> {
    pub(super) fn new(number: usize, text: &'t str) -> Self {
        Self { number, rest: text.trim() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with("//")
    }

    pub(super) fn error(&self, expected: impl Into<String>) -> ParseError {
        let found = match (self.peek_word(), self.rest.chars().next()) {
            ("", Some(mark)) if !self.is_done() => format!("`{mark}`"),
            ("", _) => "the end of the line".into(),
            (word, _) => format!("`{word}`"),
        };
        ParseError { line: self.number, expected: expected.into(), found }
    }

    pub(super) fn end(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.error("the end of the line")) }
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    pub(super) fn sees(&self, mark: char) -> bool {
        self.rest.starts_with(mark)
    }

    pub(super) fn eat(&mut self, mark: char) -> bool {
        let found = self.sees(mark);
        if found {
            self.skip(mark.len_utf8());
        }
        found
    }

    pub(super) fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.error(format!("`{mark}`"))) }
    }

    /// A name, number or operation. It holds a minus only as a number's sign or its exponent's.
    fn peek_word(&self) -> &'t str {
        let bytes = self.rest.as_bytes();
        let belongs = |&i: &usize| match bytes[i] {
            b'-' => i == 0 || (bytes[i - 1] == b'e' && !bytes[0].is_ascii_alphabetic()),
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'),
        };
        &self.rest[..(0..bytes.len()).take_while(belongs).count()]
    }

    /// Takes the next word if `meaning` accepts it.
    pub(super) fn try_word<T>(&mut self, meaning: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let word = Some(self.peek_word()).filter(|word| !word.is_empty())?;
        let found = meaning(word)?;
        self.skip(word.len());
        Some(found)
    }

    pub(super) fn word<T>(
        &mut self,
        expected: &str,
        meaning: impl FnOnce(&'t str) -> Option<T>,
    ) -> Parsed<T> {
        self.try_word(meaning).ok_or_else(|| self.error(expected))
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> Parsed<()> {
        self.word(&format!("`{keyword}`"), |word| (word == keyword).then_some(()))
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.word("a 32-bit number", |word| word.parse().ok())
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        let mut chars = self.rest.strip_prefix('"').ok_or_else(|| self.error("a string"))?.chars();
        let mut string = String::new();
        loop {
            let before = Self { rest: chars.as_str(), ..*self };
            match chars.next().ok_or_else(|| before.error("a closing `\"`"))? {
                '"' => break,
                '\\' => string.push(escape(&mut chars).ok_or_else(|| before.error("a valid escape"))?),
                plain => string.push(plain),
            }
        }
        self.rest = chars.as_str().trim_start();
        Ok(string)
    }

    /// One or more items, with commas between.
    pub(super) fn list<T, C: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<C> {
        let mut first = true;
        std::iter::from_fn(|| (std::mem::take(&mut first) || self.eat(',')).then(|| item(self))).collect()
    }

    /// What `inside` reads between parentheses, which may be empty or absent.
    pub(super) fn parenthesised<C: Default>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Parsed<C>,
    ) -> Parsed<C> {
        if !self.eat('(') || self.eat(')') {
            return Ok(C::default());
        }
        let items = inside(self)?;
        self.expect(')')?;
        Ok(items)
    }
}

fn escape(chars: &mut Chars) -> Option<char> {
    match chars.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '0' => Some('\0'),
        'u' => {
            let (hex, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
            *chars = rest.chars();
            char::from_u32(u32::from_str_radix(hex, 16).ok()?)
        }
        same @ ('\\' | '"' | '\'') => Some(same),
        _ => None,
    }
}
