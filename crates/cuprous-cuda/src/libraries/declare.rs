//! Turns a list of a library's declarations into Rust, and into data that `headers` checks.

use std::ffi::c_int;
use std::sync::OnceLock;

use crate::api::Symbol;
use crate::toolkit::{self, Library, Loaded};
use crate::{Error, Result};

/// Everything keeps its name from the header. Each function becomes an `unsafe fn` that gives a `Result`, so no status
/// goes unread. A family takes a `DataType` first, and calls its member for `f32`, `f64` or one of their complex types.
macro_rules! declare {
    (
        $library:ident in $($header:literal),+;
        status $status:ident { $($failure:ident = $code:literal),* $(,)? }
        handles { $($handle:ident),* $(,)? }
        enums { $($enum:ident { $($constant:ident = $value:literal),* $(,)? })* }
        structs { $($struct:ident { $($field:ident: $field_type:ty),* $(,)? })* }
        functions { $($function:ident($($argument:ident: $type:ty),* $(,)?);)* }
        families { $($family:ident = $members:tt $parameters:tt;)* }
    ) => {
        use crate::libraries::declare::{Statuses, function};

        const STATUSES: Statuses =
            Statuses { library: crate::toolkit::Library::$library, names: &[$((stringify!($failure), $code)),*] };

        $(
            #[derive(Clone, Copy, Debug)]
            #[repr(transparent)]
            pub(in crate::libraries) struct $handle(pub(in crate::libraries) *mut std::ffi::c_void);

            impl Default for $handle {
                fn default() -> Self {
                    Self(std::ptr::null_mut())
                }
            }

            // SAFETY: only the library looks behind it, and it takes one from any thread.
            unsafe impl Send for $handle {}
        )*
        $(
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            #[repr(transparent)]
            pub(in crate::libraries) struct $enum(std::ffi::c_int);
            $(pub(in crate::libraries) const $constant: $enum = $enum($value);)*
        )*
        $(
            #[derive(Clone, Copy, Default)]
            #[repr(C)]
            pub(in crate::libraries) struct $struct { $(pub(in crate::libraries) $field: $field_type),* }
        )*
        $(function!(pub(in crate::libraries) $function($($argument: $type),*));)*
        $(function!(family $family $members $parameters);)*

        #[cfg(test)]
        pub(in crate::libraries) fn declarations() -> crate::libraries::Declarations {
            crate::libraries::Declarations {
                headers: &[$($header),+],
                status: stringify!($status),
                constants: vec![
                    $((stringify!($status), stringify!($failure), $code),)*
                    $($((stringify!($enum), stringify!($constant), $value),)*)*
                ],
                structs: vec![$((
                    stringify!($struct),
                    size_of::<$struct>(),
                    vec![$((stringify!($field), std::mem::offset_of!($struct, $field))),*],
                )),*],
                functions: [
                    $(vec![(stringify!($function), vec![$(stringify!($type)),*])],)*
                    $(function!(describe $members $parameters),)*
                ]
                .concat(),
            }
        }
    };
}

macro_rules! function {
    (family $family:ident [$s:ident, $d:ident, $c:ident, $z:ident] ($($argument:ident: $type:ty),* $(,)?)) => {
        #[allow(clippy::too_many_arguments)]
        pub(in crate::libraries) unsafe fn $family(
            ty: crate::libraries::DataType,
            $($argument: $type),*
        ) -> crate::Result<()> {
            use crate::libraries::DataType::*;
            function!($s($($argument: $type),*));
            function!($d($($argument: $type),*));
            function!($c($($argument: $type),*));
            function!($z($($argument: $type),*));
            let member = match ty {
                F32 => $s,
                F64 => $d,
                C32 => $c,
                C64 => $z,
                F16 | BF16 => return Err(crate::Error::Unsupported { what: concat!(stringify!($family), " on halves") }),
            };
            // SAFETY: the caller vouches for the arguments.
            unsafe { member($($argument),*) }
        }
    };
    (describe [$($member:ident),*] ($($argument:ident: $type:ty),* $(,)?)) => {
        [$(stringify!($member)),*].map(|name| (name, vec![$(stringify!($type)),*])).to_vec()
    };
    ($visibility:vis $name:ident($($argument:ident: $type:ty),*)) => {
        #[allow(clippy::too_many_arguments)]
        $visibility unsafe fn $name($($argument: $type),*) -> crate::Result<()> {
            use crate::api::Symbol;
            type Typed = unsafe extern "system" fn($($type),*) -> std::ffi::c_int;
            static SYMBOL: std::sync::OnceLock<Symbol> = std::sync::OnceLock::new();
            let name = stringify!($name);
            let symbol = STATUSES.resolve(&SYMBOL, name)?;
            // SAFETY: the signature is the header's, and the caller vouches for the arguments.
            STATUSES.check(name, unsafe { std::mem::transmute::<Symbol, Typed>(symbol)($($argument),*) })
        }
    };
}

pub(super) use {declare, function};

/// The codes with which a library's functions fail. Zero is success in all.
pub(super) struct Statuses {
    pub(super) library: Library,
    pub(super) names: &'static [(&'static str, c_int)],
}

impl Statuses {
    pub(super) fn resolve(&self, slot: &OnceLock<Symbol>, symbol: &'static str) -> Result<Symbol> {
        if let Some(&function) = slot.get() {
            return Ok(function);
        }
        let loaded = load(self.library)?;
        // SAFETY: it is a function, which is called only with its own type.
        let function =
            unsafe { loaded.function(symbol) }.ok_or_else(|| Error::Toolkit(loaded.lacks(symbol).into()))?;
        Ok(*slot.get_or_init(|| function))
    }

    pub(super) fn check(&self, function: &'static str, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let name = self.names.iter().find(|&&(_, own)| own == code).map(|&(name, _)| name);
        Err(Error::Library {
            function,
            name: name.unwrap_or("an unknown status"),
            code,
            detail: String::new(),
        })
    }
}

pub(super) fn load(library: Library) -> Result<&'static Loaded> {
    toolkit::require(library).map_err(|finding| Error::Toolkit(finding.into()))
}

#[cfg(test)]
type Offsets = Vec<(&'static str, usize)>;

/// What one `declare!` lists, as text.
#[cfg(test)]
pub(crate) struct Declarations {
    pub(crate) headers: &'static [&'static str],
    pub(crate) status: &'static str,
    /// Each with its type, name and value.
    pub(crate) constants: Vec<(&'static str, &'static str, i64)>,
    /// Each with its size, and the offsets of its fields.
    pub(crate) structs: Vec<(&'static str, usize, Offsets)>,
    /// Each with the types of its arguments.
    pub(crate) functions: Vec<(&'static str, Vec<&'static str>)>,
}
