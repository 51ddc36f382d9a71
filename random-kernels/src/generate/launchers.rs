//! The three ways into a program: its kernel, that kernel's launch, and one native thread.

use super::{Function, Program, mentions};
use crate::signature::{Param, Role, Signature};
use crate::ty::Ty;

/// The name and type of all that a function of the program may take from the kernel.
pub(super) fn declarations(params: &[Param], tile: Ty, is_planar: bool) -> Vec<(String, String)> {
    let indices = coordinates(is_planar).into_iter().map(|(name, _)| name).chain(["lap", "rows", "columns"]);
    let params = params.iter().map(|param| match param.role {
        Role::View => (param.name.clone(), format!("impl Fn(usize, usize) -> {}", param.ty)),
        _ => (param.name.clone(), kernel_type(param)),
    });
    let indices = indices.map(|name| (name.to_owned(), "usize".to_owned()));
    indices.chain(params).chain([("tile".to_owned(), format!("&[{tile}]"))]).collect()
}

/// `t` counts all threads and `l` those of a block. Natively, `thread` and `block` are values.
fn coordinates(is_planar: bool) -> Vec<(&'static str, &'static str)> {
    if !is_planar {
        return vec![("t", "thread::global_x()"), ("l", "thread::local_x()"), ("all", "thread::count_x()")];
    }
    vec![
        ("i", "thread::global_x()"),
        ("j", "thread::global_y()"),
        ("t", "thread::global_y() * thread::count_x() + thread::global_x()"),
        ("l", "thread::local_y() * block::size_x() + thread::local_x()"),
        ("all", "thread::count_x() * thread::count_y()"),
    ]
}

fn kernel_type(Param { ty, role, .. }: &Param) -> String {
    match role {
        Role::Count | Role::Wild => ty.to_string(),
        Role::Long | Role::Short | Role::Counts => format!("&[{ty}]"),
        Role::View => format!("NdRef<{ty}, 2>"),
        Role::Output(_) => format!("&mut [{ty}]"),
    }
}

/// The method by which `native` and `launch` get an argument.
fn accessor(Param { ty, role, .. }: &Param) -> String {
    match role {
        Role::Count | Role::Wild => format!("scalar::<{ty}>()"),
        Role::Long | Role::Short | Role::Counts => format!("slice::<{ty}>()"),
        Role::View => format!("view::<{ty}>()"),
        Role::Output(_) => format!("output::<{ty}>()"),
    }
}

pub(super) fn write(signature: &Signature, tile: Ty, body: &Function, fill: Option<&Function>) -> String {
    let Signature { seed, rounds, params, is_planar, .. } = signature;
    let (name, block_len) = (Program::name(*seed), signature.block_len());
    let spelt = |function: &Function| function.call.replace("view", "|row, column| view[[row, column]]");
    let (sum, fill) =
        (format!("sum[t] += {};", spelt(body)), fill.map(|fill| format!("tile[l] = {};", spelt(fill))));

    let used = format!("{sum} {}", fill.as_deref().unwrap_or_default());
    let mut lets = coordinates(*is_planar);
    lets.extend([("rows", "view.shape()[0]"), ("columns", "view.shape()[1]")]);
    lets.retain(|(name, _)| mentions(&used, name));
    let lets: String = lets.iter().map(|(name, value)| format!("    let {name} = {value};\n")).collect();

    let (on_device, natively) = match fill {
        None => (sum.clone(), sum),
        Some(fill) => (
            format!(
                "let tile = block::shared::<{tile}, {block_len}>();\n    for lap in 0..{rounds}usize {{\n        \
                 {fill}\n        block::sync();\n        {sum}\n        block::sync();\n    }}"
            ),
            format!(
                "let (tile, lap) = (unsafe {{ words.output::<{tile}>() }}, thread.round);\n    if thread.fills {{ {fill} }} else {{ {sum} }}"
            ),
        ),
    };
    let list = |each: &dyn Fn(&Param) -> String| params.iter().map(each).collect::<Vec<_>>().join(", ");
    let (names, typed) =
        (list(&|param| param.name.clone()), list(&|param| format!("{}: {}", param.name, kernel_type(param))));
    let read = list(&|param| format!("words.{}", accessor(param)));
    let passed = list(&|param| match param.role {
        Role::Count | Role::Wild => format!("{}.{}", param.name, accessor(param)),
        Role::Output(_) => format!("&mut {}.{}", param.name, accessor(param)),
        _ => format!("&{}.{}", param.name, accessor(param)),
    });
    let native_lets = lets
        .replace("thread::", "thread.")
        .replace("block::", "thread.")
        .replace("_x()", "_x")
        .replace("_y()", "_y");
    format!(
        "#[kernel]\nfn {name}({typed}) {{\n{lets}    {on_device}\n}}\n\n\
         pub fn launch(grid: Grid, slots: &mut [Slot]) -> cuprous::Result<()> {{\n    \
         let [{names}] = slots else {{ unreachable!() }};\n    {name}(grid, {passed})\n}}\n\n\
         pub unsafe fn native(thread: &Thread, mut words: Words) {{\n    \
         let ({names}) = unsafe {{ ({read}) }};\n{native_lets}    {natively}\n}}\n"
    )
}
