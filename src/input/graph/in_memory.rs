//! A graph that a program has in memory. It states its own direction, and its names are final.

use std::path::Path;

use super::attributes::Attributes;
use super::builder::{Builder, Link};
use super::{Graph, GraphKind, GraphOptions, columns, direction, shapes};
use crate::base::data::{self, Edges, Frame, Records};
use crate::base::diagnostic::codes::graph::GRAPH_OPTION;
use crate::base::diagnostic::codes::input::{BAD_GRAPH_FILE, BAD_LINK};
use crate::base::diagnostic::{Diagnostic, Result, listed};
use crate::input::log::typed::spelling::spelt;

pub fn read(path: &Path, graph: &data::Graph, options: &GraphOptions) -> Result<Graph> {
    let is_turned = is_turned(path, graph.edges, options)?;
    let options = GraphOptions { reversed: is_turned, ..options.clone() };
    let mut builder = Builder::new(path, &options);
    builder.is_direction_stated = true;
    let broken = |problem: String| {
        Diagnostic::new(BAD_GRAPH_FILE, format!("`{}` {problem}", path.display()))
            .help("give each node one name of its own, and each link two of the nodes")
    };
    for (at, name) in graph.names.iter().enumerate() {
        if builder.person(name)? as usize != at {
            return Err(broken(format!("has two nodes called `{name}`")));
        }
    }
    if let Some(end) = graph.links.iter().flatten().find(|&&it| it as usize >= graph.names.len()) {
        return Err(broken(format!("has a link to the node {end}, which is not there")));
    }
    let column = options.chance_column.as_ref().filter(|_| !graph.links.is_empty());
    let column =
        column.map(|name| chance_column(path, &graph.link_attributes, name)).transpose()?;
    let header = graph.link_attributes.columns();
    let directions = Vec::from_iter(columns::directions(&header));
    let mut is_settled = builder.is_undirected || graph.edges == Edges::Both;
    for (row, &[from, to]) in graph.links.iter().enumerate() {
        let here = |error: Diagnostic| {
            let [from, to] = [from, to].map(|at| &graph.names[at as usize]);
            error.note(format!("it is the link from `{from}` to `{to}` in `{}`", path.display()))
        };
        let own = |at| cell(&graph.link_attributes, at, row);
        if !is_settled && let Some(doubt) = columns::unknown_direction(&header, &directions, own) {
            is_settled = true;
            builder.warnings.push(here(doubt));
        }
        let chance =
            column.map(|at| builder.chances.index_of(&own(at))).transpose().map_err(here)?;
        let is_undirected = graph.edges == Edges::Both || columns::says_both(&directions, own);
        builder.link(Link { from, to, chance, is_undirected }).map_err(here)?;
    }
    let attributes = attributes(graph, &mut builder);
    Ok(Graph { attributes, ..builder.finish()? })
}

/// Whether its links go against those of a file of this kind. The spec may repeat the graph's
/// direction, but not contradict it.
fn is_turned(path: &Path, edges: Edges, options: &GraphOptions) -> Result<bool> {
    let is_turned = matches!(
        (options.kind, edges),
        (GraphKind::Follows, Edges::Flow) | (GraphKind::Flows, Edges::Follows)
    );
    let is_one_way = edges != Edges::Both;
    let misfits = [
        (options.follows && is_turned, "follows"),
        (options.reversed && is_one_way && !is_turned, "reversed"),
        (options.columns.is_some(), "columns"),
        (options.followed_by.is_some(), "followed by"),
        (options.named_by.as_ref().is_some_and(|it| it != "id"), "named by"),
    ];
    let Some((_, option)) = misfits.iter().find(|(is_given, _)| *is_given) else {
        return Ok(is_turned);
    };
    let message = format!(
        "`{}` states its own names and direction, which `{option}` would change",
        path.display()
    );
    Err(Diagnostic::new(GRAPH_OPTION, message).help(format!("remove `{option}`")))
}

fn chance_column(path: &Path, attributes: &Records, name: &str) -> Result<usize> {
    let names = attributes.columns();
    columns::position(&names, name)?.ok_or_else(|| {
        let advice = match names.is_empty() {
            true => "give all links one chance, as in `chance 0.5`".into(),
            false => format!("they have {}", listed(&names)),
        };
        let message = format!("the links of `{}` have no attribute `{name}`", path.display());
        Diagnostic::new(BAD_LINK, message).suggest(name, names.iter().map(String::as_str), advice)
    })
}

fn attributes(graph: &data::Graph, builder: &mut Builder) -> Attributes {
    let (own, wanted, mut all) =
        (&graph.node_attributes, &builder.options.attributes, Attributes::default());
    for (column, name) in own.columns().iter().enumerate() {
        let cells = || (0..graph.names.len()).map(|node| cell(own, column, node));
        if let Some(at) = all.declare(name, wanted) {
            // Each node is set once, so there is no conflict.
            cells().enumerate().for_each(|(node, it)| _ = all.columns[at].set(node, &it, wanted));
        }
        // NetworkX and igraph mark the two sides of a bipartite graph so.
        let has_side = |side| cells().any(|it| direction::truth(&it) == Some(side));
        if matches!(&**name, "bipartite" | "type")
            && builder.options.kind == GraphKind::Follows
            && has_side(true)
            && has_side(false)
        {
            builder.warnings.push(shapes::two_kinds("the nodes' attributes say"));
        }
    }
    all
}

fn cell(records: &Records, column: usize, row: usize) -> String {
    let values = records.read(column, row..row + 1).unwrap_or_default();
    values.first().map(|value| spelt(value).1).unwrap_or_default()
}
