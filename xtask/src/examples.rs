//! Finds the public items that no example in the API's documentation shows.

use std::collections::BTreeSet;

use serde_json::Value;

/// The types that have copies of each other's methods, of which one has the example.
const ARRAYS: [&str; 4] = ["Array", "Expr", "View", "ViewMut"];

/// From rustdoc's JSON. An item is shown if it has an example that runs, or if one of its parent's names it.
pub(crate) fn unshown(docs: &Value) -> Vec<String> {
    let mut walk = Walk { index: &docs["index"], seen: BTreeSet::new(), items: Vec::new() };
    walk.visit(&docs["root"], "", "");
    let on_arrays: BTreeSet<_> = walk
        .items
        .iter()
        .filter(|item| item.is_shown && ARRAYS.contains(&item.parent))
        .map(|item| item.name)
        .collect();
    let is_copy = |item: &Item| ARRAYS.contains(&item.parent) && on_arrays.contains(item.name);
    let unshown = walk.items.iter().filter(|item| !item.is_shown && !is_copy(item));
    unshown.map(|item| format!("{}::{}", item.parent, item.name)).collect()
}

struct Item<'d> {
    parent: &'d str,
    name: &'d str,
    is_shown: bool,
}

struct Walk<'d> {
    index: &'d Value,
    seen: BTreeSet<String>,
    items: Vec<Item<'d>>,
}

impl<'d> Walk<'d> {
    /// `around` is the code in the examples of the `parent`, and of the `impl` block if there is one.
    fn visit(&mut self, id: &Value, parent: &'d str, around: &str) {
        let item = &self.index[id.to_string()];
        // Other crates' items are absent.
        let Some((kind, inner)) = item["inner"].as_object().and_then(|inner| inner.iter().next()) else {
            return;
        };
        let name = item["name"].as_str().unwrap_or(parent);
        if kind == "use" {
            return self.visit(&inner["id"], parent, around);
        }
        if name == "prelude" || !inner["trait"].is_null() || !self.seen.insert(id.to_string()) {
            return;
        }
        let own = running_code(item["docs"].as_str().unwrap_or_default());
        if kind != "impl" {
            let is_named = around.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
            self.items.push(Item { parent, name, is_shown: is_named || !own.is_empty() });
        }
        let around = if kind == "module" { own } else { own + around };
        for child in ["items", "impls"].into_iter().filter_map(|list| inner[list].as_array()).flatten() {
            self.visit(child, name, &around);
        }
    }
}

fn running_code(docs: &str) -> String {
    let blocks = docs.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(tags, _)| ["", "rust"].contains(tags)).map(|(_, code)| code).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_an_example_that_runs_shows_an_item() {
        let function = |name, docs| json!({ "name": name, "docs": docs, "inner": { "function": {} } });
        let docs = json!({ "root": 0, "index": {
            "0": { "name": "top", "docs": "```\nnamed(part_of_it);\n```", "inner": { "module": { "items": [1, 2, 3, 4] } } },
            "1": function("named", ""),
            "2": function("own", "```\nown();\n```"),
            "3": function("idle", "```no_run\nidle();\n```"),
            "4": function("part", "part"),
        } });
        assert_eq!(super::unshown(&docs), ["top::idle", "top::part"]);
    }
}
