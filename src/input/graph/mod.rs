//! Follower graphs.

use std::io::Read;
use std::path::Path;

use num_rational::BigRational;

use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    pub reversed: bool,
    pub undirected: bool,
    /// The follower's column, then the followee's.
    pub columns: Option<(String, String)>,
    pub chance_column: Option<String>,
}

#[derive(Debug, Default)]
pub struct Graph {
    /// Different names, in order of first appearance; people without links are here too.
    pub people: Vec<String>,
    /// With the options applied, and without repeats or self-loops.
    pub follows: Vec<Follow>,
    /// The different values of the chance column, each in 0..1.
    pub chances: Vec<BigRational>,
    /// A note that says what was read, merged and skipped, and any warnings.
    pub remarks: Vec<Diagnostic>,
}

/// Indices into `Graph::people` and `Graph::chances`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Follow {
    pub follower: u32,
    pub followee: u32,
    pub chance: Option<u32>,
}

pub fn read(_path: &Path, _reader: impl Read, _options: &GraphOptions) -> Result<Graph> {
    Ok(Graph::default())
}
