//! Graph files: who follows whom, or where data flows.

mod account_list;
mod attribute_list;
pub mod attributes;
mod builder;
mod chances;
mod columns;
mod comments;
mod direction;
mod document;
mod edge_list;
mod entities;
mod format;
mod gexf;
mod gml;
mod graphml;
mod headerless;
pub mod in_memory;
mod lineage;
mod lineage_events;
mod link_rows;
mod matrix;
mod merge;
mod names;
mod node_names;
mod roster;
mod shapes;
mod xml;

use std::io::Read;
use std::path::Path;

use num_rational::BigRational;

use super::decode::{Decoder, Purpose};
use crate::base::diagnostic::codes::graph::GRAPH_OPTION;
use crate::base::diagnostic::codes::input::{BAD_GRAPH_FILE, GRAPH_COLUMNS};
use crate::base::diagnostic::{Diagnostic, Result};
use attributes::{Attributes, Wanted};
use builder::Builder;
use document::Document;
use format::Format;
pub use names::{plain_form, tidy};

/// What a row `a b` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GraphKind {
    /// a follows b.
    #[default]
    Follows,
    /// Data flows from a to b.
    Flows,
}

#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    pub kind: GraphKind,
    /// The spec confirms the usual direction.
    pub follows: bool,
    pub reversed: bool,
    pub undirected: bool,
    /// The column where a link starts, then the one where it ends.
    pub columns: Option<(String, String)>,
    pub chance_column: Option<String>,
    /// The account whose followees the file lists. It becomes the first of `Graph::names`.
    pub followed_by: Option<String>,
    /// The attribute that names the nodes.
    pub named_by: Option<String>,
    pub attributes: Wanted,
}

#[derive(Debug, Default)]
pub struct Graph {
    /// Different names, in order of first appearance; nodes without links are here too.
    pub names: Vec<String>,
    /// Second names, such as the id of a node that has a name, each with its index in `names`.
    pub aliases: Vec<(String, u32)>,
    /// For flows, the namespace and the name of each dataset, with its index in `names`.
    pub datasets: Vec<(u32, String, String)>,
    /// With the options applied, and without repeats or self-loops.
    pub arcs: Vec<Arc>,
    /// The different values of the chance column, each in 0..1.
    pub chances: Vec<BigRational>,
    /// Those of the nodes, by their index in `names`.
    pub attributes: Attributes,
    /// A note that says what was read, merged and skipped, and any warnings.
    pub remarks: Vec<Diagnostic>,
    /// A doubt, if neither the file nor the spec says who follows whom.
    pub unstated_direction: Option<Diagnostic>,
}

/// A one-way link, as indices into `Graph::names` and `Graph::chances`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub chance: Option<u32>,
}

const FORMATS: &str = "export the graph as CSV, an edge list, GraphML, GEXF, GML or Matrix Market";

/// Reads a graph in any format. The content tells which, whatever the file is called.
pub fn read(path: &Path, reader: impl Read, options: &GraphOptions) -> Result<Graph> {
    let mut decoder = Decoder::new(path, reader, Purpose::Graph)?;
    // A fault comes up again when its line is reached.
    while decoder.fill().unwrap_or(false) {}
    let format = Format::of(decoder.ahead());
    check_options(path, format, options)?;
    let mut builder = Builder::new(path, options);
    if decoder.is_windows_1252() {
        builder.readings.push("the file is not UTF-8, and was read as Windows-1252".into());
    }
    if format != Format::Table {
        decoder.fill()?;
    }
    match format {
        Format::Table if options.followed_by.is_some() => account_list::read(decoder, builder),
        Format::Table => edge_list::read(decoder, builder),
        Format::MatrixMarket => matrix::read(decoder.ahead(), builder),
        Format::Json if options.kind == GraphKind::Flows => lineage::read(decoder.ahead(), builder),
        Format::Xml | Format::Gml => {
            let mut document = Document::new(decoder.ahead(), builder);
            match format {
                Format::Xml => xml::parse(&mut document, xml_dialect)?,
                _ => gml::parse(&mut document)?,
            }
            document.finish()
        }
        Format::Json => {
            Err(foreign(path, "JSON")
                .help("if it holds OpenLineage events, read it with `flows from`"))
        }
        Format::Foreign(name) => Err(foreign(path, name)),
    }
}

fn xml_dialect(document: &Document, root: &xml::Tag) -> Result<Box<dyn xml::Dialect>> {
    match root.name() {
        "graphml" => Ok(Box::new(graphml::GraphMl::default())),
        "gexf" => Ok(Box::new(gexf::Gexf::default())),
        name => {
            let message = format!("this is a `<{name}>` document, not GraphML or GEXF");
            Err(document
                .locate(root.offset, Diagnostic::new(BAD_GRAPH_FILE, message).help(FORMATS)))
        }
    }
}

fn foreign(path: &Path, format: &str) -> Diagnostic {
    let message = format!("`{}` is {format}, which socc does not read", path.display());
    Diagnostic::new(BAD_GRAPH_FILE, message).help(FORMATS)
}

/// An option that the file gives no meaning to is never ignored.
fn check_options(path: &Path, format: Format, options: &GraphOptions) -> Result<()> {
    let path = path.display();
    let (is_list, has_columns) = (options.followed_by.is_some(), options.columns.is_some());
    let (code, message, advice) = match format {
        Format::Foreign(_) => return Ok(()),
        _ if has_columns && format != Format::Table => (
            GRAPH_COLUMNS,
            format!("`{path}` is not a table, so it has no columns"),
            "remove `columns`; `reversed` turns the links round",
        ),
        _ if is_list && (format != Format::Table || has_columns) => (
            GRAPH_OPTION,
            format!("`followed by` is for a list of accounts, but `{path}` is read as links"),
            "remove `followed by`, or give it a table with an account in each row and no `columns`",
        ),
        Format::Table | Format::MatrixMarket | Format::Json if options.named_by.is_some() => (
            GRAPH_OPTION,
            format!("the nodes of `{path}` have no attributes to be named by"),
            "remove `named by`, which is for GraphML, GEXF and GML",
        ),
        Format::Json if options.chance_column.is_some() => (
            GRAPH_OPTION,
            format!("the links of `{path}` have no attributes to take a chance from"),
            "give all links one chance, as in `chance 0.5`",
        ),
        _ => return Ok(()),
    };
    Err(Diagnostic::new(code, message).help(advice))
}

#[cfg(test)]
mod tests;
