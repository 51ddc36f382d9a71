//! Conversions, with the meaning of Rust's `as`.

use super::{Class, Register, Writer, arithmetic, emit, storage};
use crate::ir::{Constant, Type};

impl Writer<'_> {
    /// Restores the upper bits of a register that holds a narrow type.
    pub(super) fn extend(&mut self, ty: Type, d: Register) {
        if ty.is_number() && ty.bytes() < 4 {
            emit!(self, "cvt.{}.{} {d}, {d}", arithmetic(ty), storage(ty));
        }
    }

    pub(super) fn convert(&mut self, to: Type, from: Type, d: Register, a: Register) {
        let (t, f) = (arithmetic(to), arithmetic(from));
        match (to, from) {
            _ if to == from => emit!(self, "mov.{} {d}, {a}", d.0),
            (_, Type::Bool) => emit!(self, "selp.{} {d}, {:#x}, 0, {a}", d.0, Constant::whole(to, 1).bits()),
            (_, Type::F16) => {
                emit!(self, "cvt.u16.u32 %h, {a}");
                emit!(self, "cvt.f32.f16 {d}, %h");
            }
            (_, Type::BF16) => emit!(self, "shl.b32 {d}, {a}, 16"),
            (Type::BF16, _) if !self.target.has_ampere_floats() => self.round_to_bf16(d, a),
            (Type::F16 | Type::BF16, _) => {
                emit!(self, "cvt.rn.{to}.f32 %h, {a}");
                emit!(self, "cvt.u32.u16 {d}, %h");
            }
            (Type::F64, Type::F32) => emit!(self, "cvt.f64.f32 {d}, {a}"),
            (Type::F32 | Type::F64, _) => emit!(self, "cvt.rn.{t}.{f} {d}, {a}"),
            (_, Type::F32 | Type::F64) => self.saturate(to, from, d, a),
            _ => {
                // The sign of `to` changes no bits. Yet if it differs from that of `from`, the JIT may extend by
                // the wrong one when a shift follows.
                emit!(self, "cvt.{}{}.{f} {d}, {a}", &f[..1], &t[1..]);
                self.extend(to, d);
            }
        }
    }

    fn saturate(&mut self, to: Type, from: Type, d: Register, a: Register) {
        let (t, f) = (arithmetic(to), arithmetic(from));
        emit!(self, "cvt.rzi.{t}.{f} {d}, {a}");
        // Only the conversion of `f32` to 32 bits turns NaN into zero by itself.
        if d.0 == Class::Wide || a.0 == Class::Wide {
            let is_nan = self.temporary(Class::Predicate);
            emit!(self, "setp.nan.{f} {is_nan}, {a}, {a}");
            emit!(self, "selp.{} {d}, 0, {d}, {is_nan}", d.0);
        }
        if to.bytes() < 4 {
            emit!(self, "min.{t} {d}, {d}, {}", Constant::highest(to));
            emit!(self, "max.{t} {d}, {d}, {}", Constant::lowest(to));
        }
    }

    /// Adds just under half a unit, plus the last kept bit, so that ties go to even.
    fn round_to_bf16(&mut self, d: Register, a: Register) {
        let is_nan = self.temporary(Class::Predicate);
        emit!(self, "bfe.u32 {d}, {a}, 16, 1");
        emit!(self, "add.u32 {d}, {d}, 0x7fff");
        emit!(self, "add.u32 {d}, {d}, {a}");
        emit!(self, "shr.u32 {d}, {d}, 16");
        emit!(self, "setp.nan.f32 {is_nan}, {a}, {a}");
        emit!(self, "selp.b32 {d}, 0x7fff, {d}, {is_nan}");
    }
}
