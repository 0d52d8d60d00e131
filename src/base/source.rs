//! Source texts, places in them, and the one door through which the core reads files.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::data::Graph;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, start: usize, end: usize) -> Self {
        Span { file, start: start as u32, end: end as u32 }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: String) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        SourceFile { path, text, line_starts }
    }

    /// The line that holds a byte offset, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The bytes of a line (counted from 1), without its line break.
    pub fn line_range(&self, line: usize) -> std::ops::Range<usize> {
        let end = self.line_starts.get(line).map_or(self.text.len(), |next| next - 1);
        self.line_starts[line - 1]..end
    }

    /// The column of a byte offset, in characters counted from 1.
    pub fn column_of(&self, offset: usize) -> usize {
        let start = self.line_range(self.line_of(offset)).start;
        self.text[start..offset].chars().count() + 1
    }
}

/// The spec and everything it includes. The spec itself is file 0.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.as_str())
    }

    pub fn add(&mut self, path: PathBuf, text: String) -> FileId {
        self.files.push(SourceFile::new(path, text));
        FileId(self.files.len() as u32 - 1)
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    /// `net.spec:12`, without folders, so that output does not depend on where socc ran.
    pub fn place(&self, span: Span) -> String {
        let file = self.file(span.file);
        let name = file.path.file_name().unwrap_or(file.path.as_os_str());
        format!("{}:{}", name.to_string_lossy(), file.line_of(span.start as usize))
    }

    /// The lines directly above a span that start with `mark`, without it.
    pub fn comment_above(&self, span: Span, mark: &str) -> String {
        let file = self.file(span.file);
        let line = file.line_range(file.line_of(span.start as usize));
        let above = file.text[..line.start].lines().rev().map(str::trim);
        let comments = above.take_while(|line| line.starts_with("//"));
        let marked = comments.filter(|line| line.starts_with(mark));
        let mut lines = Vec::from_iter(marked.map(|line| line.trim_start_matches('/').trim()));
        lines.reverse();
        lines.join("\n")
    }

    /// The text of a span on one line, cut short, for comments and messages.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 120;
        let words = self.text(span).split_whitespace().take(LONGEST);
        abbreviate(&words.collect::<Vec<_>>().join(" "), LONGEST)
    }
}

/// `text`, cut to `longest` characters with an ellipsis.
pub fn abbreviate(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// Supplies files. It is the part of a `Host` that loading a spec needs.
pub trait Loader {
    /// A file's bytes. The path of an include or a graph starts at the folder of the spec.
    fn open(&self, path: &Path) -> io::Result<Box<dyn io::Read + Send>>;

    /// The graph that stands in for the file at this path, if any.
    fn graph(&self, _path: &Path) -> Option<Arc<Graph>> {
        None
    }

    /// One spelling for each file, so that it is read once however it is named. By default `.` and
    /// `..` are worked out.
    fn identify(&self, path: &Path) -> PathBuf {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
                _ => plain.push(part),
            }
        }
        plain
    }
}
