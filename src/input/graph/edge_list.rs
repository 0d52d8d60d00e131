//! Graphs with a link in each row: CSV, TSV and edge lists.

use super::builder::Builder;
use super::columns::{Columns, is_same, names_the_follower, simplified, unknown_direction};
use super::comments::Comments;
use super::link_rows::{SavedRow, read_rows, width};
use super::{Graph, attribute_list, headerless, shapes};
use crate::base::diagnostic::{Result, listed};
use crate::input::decode::Decoder;
use crate::input::row::is_marked;
use crate::input::table::{Expected, Table};

pub fn read(decoder: Decoder, mut builder: Builder) -> Result<Graph> {
    let options = builder.options;
    let comments = Comments::of(decoder.ahead());
    if comments.head_an_adjacency_list() {
        refuse_adjacency_list(decoder.ahead(), &builder)?;
    }
    if options.columns.is_none()
        && let Some((line, separator)) = attribute_list::start(decoder.ahead())
    {
        comments.apply(line, &mut builder)?;
        return attribute_list::read(decoder, separator, builder);
    }
    let is_column = |cell: &str| match &options.columns {
        Some((from, to)) => is_same(cell, from) || is_same(cell, to),
        None => options.kind.vocabulary().has(cell),
    };
    let mut table = Table::open(decoder, Expected { is_column: &is_column, is_edge_list: true })?;
    let is_spaced = table.is_parted_by_blanks();
    if let Some(row) = table.peek_row()? {
        let first = SavedRow::of(row, width(row, is_spaced));
        comments.apply(first.line, &mut builder)?;
        let chance = options.chance_column.as_ref().map(|name| name.parse::<usize>());
        if table.is_named() || options.columns.is_some() || matches!(chance, Some(Err(_))) {
            read_with_header(&mut table, &mut builder, &first)?;
        } else {
            headerless::read(&mut table, &mut builder, &first, chance.and_then(Result::ok))?;
        }
        if is_spaced {
            comments.doubt_skipped_links(first.cells.len(), &mut builder);
        }
    }
    builder.skipped.extend(table.skipped.phrases());
    builder.finish()
}

/// Where everyone has one neighbour, an adjacency list is an edge list too.
fn refuse_adjacency_list(text: &str, builder: &Builder) -> Result<()> {
    let is_other = |line: &str| {
        let cells = line.split([' ', '\t', ',', ';']).filter(|cell| !cell.is_empty()).count();
        !is_marked(line) && (![0, 2].contains(&cells) || line.contains('{'))
    };
    match (1..).zip(text.lines()).find(|(_, line)| is_other(line)) {
        Some((number, line)) => Err(shapes::adjacency_list().on_line(builder.path, number, line)),
        None => Ok(()),
    }
}

fn read_with_header(table: &mut Table, builder: &mut Builder, first: &SavedRow) -> Result<()> {
    let (path, options) = (builder.path, builder.options);
    let header = table.read_header()?;
    let columns = Columns::choose(&header, options).map_err(|error| {
        let shape = shapes::refusal(&first.cells, &[]).filter(|_| options.columns.is_none());
        shape.unwrap_or(error).on_line(path, first.line, &first.text)
    })?;
    builder.is_direction_stated |= names_the_follower(&header[columns.from], &header[columns.to]);
    let unused = (0..header.len()).filter(|&at| !columns.uses(at) && !header[at].is_empty());
    let unused: Vec<_> = unused.map(|at| format!("`{}`", header[at])).collect();
    if !unused.is_empty() {
        builder.readings.push(format!("columns not used: {}", listed(unused)));
    }
    if simplified(&header[columns.from]) == "vertex1" && !builder.is_undirected {
        let reading =
            "NodeXL's sheet does not say whether links go both ways; if so, add `undirected`";
        builder.readings.push(reading.into());
    }
    // Only where blanks part the cells can a name with a space shift the columns unnoticed.
    let width = table.is_parted_by_blanks().then_some((header.len(), first.line));
    let mut is_settled = builder.is_undirected || options.columns.is_some();
    let mut doubt = None;
    read_rows(table, builder, &columns, width, |row, _| {
        if !is_settled
            && let Some(unknown) =
                unknown_direction(&header, &columns.directions, |at| row.cell(at))
        {
            let advice = "if the column means something else, name the link's own with `columns \"A\", \"B\"`";
            is_settled = true;
            doubt = Some(unknown.help(advice).on_line(path, row.line, row.text));
        }
    })?;
    builder.warnings.extend(doubt);
    Ok(())
}
