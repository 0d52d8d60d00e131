//! Input files, external programs, editors and pipelines.

mod editors;
mod fmt;
mod graphs;
mod lsp;
mod pipelines;
