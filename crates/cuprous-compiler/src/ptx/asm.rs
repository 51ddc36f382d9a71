//! Inline PTX, and finding its author's line.

use std::fmt::Write;

use super::{Ptx, Writer, emit};
use crate::ir::Value;

impl Writer<'_> {
    /// The text gets a scope of its own, so that its registers and labels can be inlined twice.
    pub(super) fn asm(&mut self, results: &[Value], text: &str, operands: &[Value]) {
        self.code.push_str("\t{\n");
        let mut names = Vec::new();
        for (n, &value) in results.iter().chain(operands).enumerate() {
            let register = self.register(value);
            if self.kernel.ty(value).bytes() != 2 {
                names.push(register.to_string());
                continue;
            }
            names.push(format!("%narrow{n}"));
            emit!(self, ".reg .b16 %narrow{n}");
            if n >= results.len() {
                emit!(self, "cvt.u16.u32 %narrow{n}, {register}");
            }
        }
        // Writing to a `String` cannot fail.
        let _ = writeln!(self.code, "\t{}", substitute(text, &names));
        for (n, &result) in results.iter().enumerate() {
            let (ty, d) = (self.kernel.ty(result), self.register(result));
            if ty.bytes() == 2 {
                emit!(self, "cvt.{} {d}, %narrow{n}", if ty.is_signed() { "s32.s16" } else { "u32.u16" });
            }
        }
        self.code.push_str("\t}\n");
    }
}

fn substitute(mut text: &str, names: &[String]) -> String {
    let mut done = String::new();
    while let Some((before, after)) = text.split_once('%') {
        let (digits, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        done.push_str(before);
        done.push_str(digits.parse().ok().and_then(|n: usize| names.get(n)).map_or("%", String::as_str));
        text = if digits.is_empty() { rest.strip_prefix('%').unwrap_or(rest) } else { rest };
    }
    done + text
}

impl Ptx {
    /// The user's `file:line:column` behind a line of the text. Lines count from 1.
    pub fn origin(&self, line: usize) -> Option<String> {
        let position = self.text.lines().take(line).filter_map(|line| line.strip_prefix("\t.loc ")).last()?;
        let (number, place) = position.split_once(' ')?;
        let declaration = format!(".file {number} ");
        let file = self.text.lines().find_map(|line| line.strip_prefix(&declaration))?;
        Some(format!("{}:{}", file.trim_matches('"'), place.replace(' ', ":")))
    }
}
