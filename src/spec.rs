//! A loaded spec: the checked model with the texts it came from.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::network::{self, Cascade, Tracking};
use crate::source::{Loader, Sources};

pub struct Spec {
    pub model: Model,
    pub sources: Sources,
    /// The file name without folders or `.spec`, which output files are named after.
    pub stem: String,
    /// Warnings and notes.
    pub remarks: Vec<Diagnostic>,
    /// Every file that was read: the spec, its includes and its graphs.
    pub dependencies: Vec<PathBuf>,
    pub definitions: Vec<Definition>,
    cascade: OnceLock<Result<Cascade>>,
}

/// A spec that could not be loaded.
pub struct Rejected {
    pub sources: Sources,
    /// At least one error, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What was understood despite the errors, for editors.
    pub definitions: Vec<Definition>,
}

/// A name that the spec's text declares.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// `agent`, `constant`, `message` and so on.
    pub kind: &'static str,
    pub name_span: crate::source::Span,
    pub declaration: crate::source::Span,
    /// The value of a constant or the members of a group.
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// `-D NAME=VALUE`.
    pub defines: Vec<(String, String)>,
    /// `--param NAME`.
    pub parameters: Vec<String>,
}

impl Spec {
    /// Checks `text`, which was read from `path`, and reads the files it names through `loader`.
    pub fn load(
        _path: PathBuf,
        _text: String,
        _loader: &dyn Loader,
        _options: &LoadOptions,
    ) -> Result<Spec, Rejected> {
        Err(Rejected { sources: Sources::default(), diagnostics: vec![], definitions: vec![] })
    }

    /// The ground rule graph with `Tracking::Read`, built on first use.
    pub fn cascade(&self) -> Result<&Cascade> {
        let ground = || network::ground(&self.model, Tracking::Read);
        self.cascade.get_or_init(ground).as_ref().map_err(Clone::clone)
    }
}
