//! Plans, as users read them.

mod outline;
mod stages;

use std::fmt::{self, Write};
use std::sync::Arc;

use stages::Names;

use super::node::Edge;
use super::plan::{Delivery, Planner};
use super::renewal::Renewal;
use crate::Result;
use crate::device::Buffer;

/// How some expressions or a compiled function would be evaluated: see [`plan`](crate::plan) and
/// [`Compiled::plan`](crate::Compiled::plan).
///
/// Printing it lists each stage, with what it reads, computes and writes. That text is for people, and may change.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let x = Array::<f32>::ones(&dev, [256, 256])?;
/// let plan = cuprous::plan(x.matmul(&x).matmul(&x))?;
/// println!("{plan}");
/// assert_eq!(plan.stages(), 2);
/// assert!(plan.graphviz().starts_with("digraph"));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    stages: Vec<Stage>,
}

#[derive(Clone, Debug, Default)]
struct Stage {
    text: String,
    reads: Vec<String>,
    writes: Vec<String>,
    /// The title and the stages of each arm or body.
    parts: Vec<(&'static str, Vec<Stage>)>,
}

impl Plan {
    #[track_caller]
    pub(crate) fn of(edges: &[Edge]) -> Result<Self> {
        edges.iter().try_for_each(Edge::require_value)?;
        let (mut planner, goals) = (Planner::default(), edges.iter().map(Edge::unshaped).collect::<Vec<_>>());
        planner.plan(&goals, if goals.len() == 1 { Delivery::Whole } else { Delivery::Shared });
        let mut names = Names::default();
        for (n, goal) in goals.iter().enumerate() {
            names.edges.entry(goal.id()).or_insert_with(|| format!("result{n}"));
        }
        Ok(Self { stages: planner.tasks.iter().map(|task| names.stage(task)).collect() })
    }

    /// Each list of buffers gives them their names.
    pub(super) fn of_renewal(renewal: &Renewal, lists: &[(&str, Vec<Arc<Buffer>>)]) -> Self {
        let mut names = Names::default();
        for (word, buffers) in lists {
            names
                .arrays
                .extend(buffers.iter().zip(0..).map(|(own, n)| (Arc::as_ptr(own), format!("{word}{n}"))));
        }
        let written = |names: &mut Names, target| {
            let name = names.array(target);
            if name.starts_with("state") { format!("next_{name}") } else { name }
        };
        for (edge, target) in renewal.goals.iter().filter(|(edge, target)| renewal.is_home(edge, target)) {
            let name = written(&mut names, target);
            names.edges.insert(edge.id(), name);
        }
        let mut stages: Vec<_> = renewal.planner.tasks.iter().map(|task| names.stage(task)).collect();
        for (edge, target) in renewal.late() {
            let (from, to) = (names.edge(edge), written(&mut names, target));
            stages.push(Stage {
                text: format!("copy {from} to {to}\n"),
                reads: vec![from],
                writes: vec![to],
                parts: Vec::new(),
            });
        }
        Self { stages }
    }

    /// How many times results are written to memory. A stage is one kernel, except for sorts, scatters,
    /// concatenations of many parts, and long reductions, which may end with a small second one. A branch or a loop
    /// counts as one stage, besides those inside it. A library's call is one too, with any element-wise work on its
    /// operands.
    pub fn stages(&self) -> usize {
        fn count(stages: &[Stage]) -> usize {
            stages.iter().flat_map(|stage| &stage.parts).map(|(_, inner)| count(inner)).sum::<usize>()
                + stages.len()
        }
        count(&self.stages)
    }

    /// A drawing of the stages and the arrays between them, in Graphviz's language: `dot -Tsvg` renders it.
    pub fn graphviz(&self) -> String {
        let mut text = String::from("digraph plan {\nnode [fontname=monospace, fontsize=10]\n");
        draw(&mut text, &self.stages, "");
        text + "}\n"
    }
}

fn draw(text: &mut String, stages: &[Stage], outer: &str) {
    for (n, stage) in (1..).zip(stages) {
        let (name, label) = (
            format!("{outer}{n}"),
            stage.text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\l"),
        );
        let _ = writeln!(text, "\"{name}\" [shape=box, label=\"stage {name}: {label}\"]");
        let reads: std::collections::BTreeSet<_> = stage.reads.iter().collect();
        reads.iter().for_each(|array| _ = writeln!(text, "{array} -> \"{name}\""));
        stage.writes.iter().for_each(|array| _ = writeln!(text, "\"{name}\" -> {array}"));
        for (part, (title, inner)) in stage.parts.iter().enumerate() {
            let _ = writeln!(text, "subgraph \"cluster {name} {part}\" {{\nlabel=\"stage {name}, {title}\"");
            draw(text, inner, &inner_name(&name, part, stage));
            text.push_str("}\n");
        }
    }
}

/// What the names of the stages in that part of `stage` start with.
fn inner_name(name: &str, part: usize, stage: &Stage) -> String {
    format!("{name}{}.", if stage.parts.len() == 1 { "" } else { ["a", "b"][part] })
}

fn list(f: &mut fmt::Formatter, stages: &[Stage], outer: &str, indent: &str) -> fmt::Result {
    for (n, stage) in (1..).zip(stages) {
        let name = format!("{outer}{n}");
        format!("stage {name}: {}", stage.text).lines().try_for_each(|line| writeln!(f, "{indent}{line}"))?;
        for (part, (title, inner)) in stage.parts.iter().enumerate() {
            writeln!(f, "{indent}  {title}:")?;
            list(f, inner, &inner_name(&name, part, stage), &format!("{indent}    "))?;
        }
    }
    Ok(())
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        list(f, &self.stages, "", "")
    }
}
