//! Entry points for the fuzz targets in `tests/fuzz/`. Each panics if a promise is broken.

use std::collections::HashSet;
use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::input::graph::{self, GraphOptions};
use crate::solvers::checker::{self, Value};
use crate::source::Sources;

/// Rendering cuts text at byte offsets, so it is part of every target.
fn render<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, sources: &Sources) {
    for diagnostic in diagnostics {
        diagnostic.render(sources, false);
        diagnostic.to_json(sources);
    }
}

pub fn graph(bytes: &[u8]) {
    // The length picks the options, so that the seeds can be ordinary files.
    let has = |bit: usize| bytes.len() >> bit & 1 == 1;
    let options = GraphOptions {
        chance_column: has(0).then(|| "p".into()),
        undirected: has(1),
        reversed: has(2),
        columns: (has(3) && has(4)).then(|| ("followee".into(), "follower".into())),
    };
    let graph = match graph::read(Path::new("graph"), bytes, &options) {
        Ok(graph) => graph,
        Err(error) => return render([&error], &Sources::default()),
    };
    render(&graph.remarks, &Sources::default());
    let names: HashSet<_> = graph.people.iter().filter(|name| !name.is_empty()).collect();
    assert_eq!(names.len(), graph.people.len());
    let mut pairs = HashSet::new();
    for follow in &graph.follows {
        assert!(
            follow.follower != follow.followee && pairs.insert((follow.follower, follow.followee))
        );
        assert!((follow.follower.max(follow.followee) as usize) < graph.people.len());
        assert_eq!(follow.chance.is_some_and(|at| (at as usize) < graph.chances.len()), has(0));
    }
}

pub fn reply(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for value in checker::read_saved(&text, &["", "a", "b"].map(String::from)).values {
        if let Ok(Value::Approximate { value, error }) = value {
            assert!(value.is_finite() && error > 0.0);
        }
    }
}
