//! Input files, external programs, editors and pipelines.

#[cfg(unix)]
mod checkers;
mod editors;
mod fmt;
mod graphs;
mod lsp;
mod pipelines;
