//! Reads the files that a spec names, and includes other specs.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use typed_arena::Arena;

use super::queue::Queue;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{FileId, Loader, Span};
use crate::elaborate::state::{Env, Fallible, Fault, Task};
use crate::elaborate::terms::evaluator::Evaluator;
use crate::input;
use crate::input::graph::{self, Graph, GraphOptions};
use crate::syntax::{self, Block};

pub struct Files<'a> {
    loader: &'a dyn Loader,
    trees: &'a Arena<Block>,
    included: FxHashSet<PathBuf>,
    pub read: Vec<PathBuf>,
}

impl<'a> Files<'a> {
    pub fn new(loader: &'a dyn Loader, trees: &'a Arena<Block>) -> Self {
        Files { loader, trees, included: FxHashSet::default(), read: Vec::new() }
    }

    pub fn start_with(&mut self, cx: &mut Evaluator<'a>, root: FileId) -> Option<&'a Block> {
        self.included.insert(self.loader.identify(&cx.sources.file(root).path));
        self.parse(cx, root)
    }

    fn parse(&mut self, cx: &mut Evaluator<'a>, file: FileId) -> Option<&'a Block> {
        match syntax::parse(file, &cx.sources.file(file).text) {
            Ok(block) => Some(self.trees.alloc(block)),
            Err(errors) => {
                cx.errors.diagnostics.extend(errors);
                cx.errors.halted = true;
                None
            }
        }
    }

    /// Without the file, every name in it would be reported as undeclared, so a failure halts.
    pub fn read<T>(
        &mut self,
        cx: &mut Evaluator<'a>,
        path: &Path,
        named_at: Span,
        read: impl FnOnce(Box<dyn std::io::Read>) -> Result<T, Diagnostic>,
    ) -> Fallible<T> {
        let opened = self.loader.open(path).map_err(|error| input::unreadable(path, &error));
        self.note(cx, path, named_at, opened.and_then(|file| read(file)))
    }

    pub fn read_graph(
        &mut self,
        cx: &mut Evaluator<'a>,
        path: &Path,
        named_at: Span,
        options: &GraphOptions,
    ) -> Fallible<Graph> {
        match self.loader.graph(path) {
            Some(own) => self.note(cx, path, named_at, graph::in_memory::read(path, &own, options)),
            None => self.read(cx, path, named_at, |reader| graph::read(path, reader, options)),
        }
    }

    fn note<T>(
        &mut self,
        cx: &mut Evaluator<'a>,
        path: &Path,
        named_at: Span,
        read: Result<T, Diagnostic>,
    ) -> Fallible<T> {
        self.read.push(path.to_owned());
        read.map_err(|error| {
            cx.errors.halted = true;
            error.label(named_at, "the file is named here").into()
        })
    }

    pub fn include(
        &mut self,
        cx: &mut Evaluator<'a>,
        queue: &mut Queue<'a>,
        relative: &str,
        task: &Task<'a>,
    ) -> Fallible {
        let path = path_from(cx, task.statement.span, relative);
        if !self.included.insert(self.loader.identify(&path)) {
            return Ok(());
        }
        let text =
            self.read(cx, &path, task.statement.span, |reader| input::read_text(&path, reader))?;
        cx.spend(text.len(), task.statement.span)?;
        let file = cx.sources.add(path, text);
        let block = self.parse(cx, file).ok_or(Fault::Silent)?;
        queue.enqueue(cx, block, task, 0, &Env::default(), task.owners.clone())
    }
}

pub fn path_from(cx: &Evaluator, span: Span, relative: &str) -> PathBuf {
    cx.sources.file(span.file).path.parent().unwrap_or(Path::new("")).join(relative)
}

/// The path of a file that is read only when monitors run, from the folder of the spec itself.
pub fn path_from_root(cx: &Evaluator, span: Span, relative: &str) -> String {
    let (root, path) = (path_from(cx, Span::default(), ""), path_from(cx, span, relative));
    let inside = path.strip_prefix(root).ok().filter(|_| Path::new(relative).is_relative());
    inside.unwrap_or(&path).to_string_lossy().into_owned()
}
