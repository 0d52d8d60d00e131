//! The module graph flows one way, in the order of the table in `docs/internals/architecture.md`,
//! and so do the folders and files inside each module.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use regex::Regex;

use crate::support::root;

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        _ if path.ends_with("node_modules") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(
            path.extension().is_some_and(|ending| ending == "rs").then(|| path.to_owned()),
        ),
    }
}

/// The path of a file's module, such as `["input", "log"]` for `src/input/log/mod.rs`.
fn module_of(file: &Path) -> Vec<String> {
    let path = file.strip_prefix(root().join("src")).unwrap().with_extension("");
    path.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect()
}

/// Every path in a file that starts with `crate` or `super`, from the crate's root. Unit tests may
/// use anything, so theirs are left out.
fn used_paths(file: &Path) -> Vec<Vec<String>> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(crate|super)::(\w+::)*(\w+|\{[^;]*)").unwrap());
    let (module, text) = (module_of(file), std::fs::read_to_string(file).unwrap());
    if module.iter().any(|part| part == "tests") {
        return Vec::new();
    }
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut paths = Vec::new();
    for found in PATH.find_iter(code) {
        // For each open brace, the path before it.
        let (mut path, mut stems) = (module.clone(), Vec::new());
        for piece in found.as_str().split_inclusive(['{', ',', '}']) {
            for word in piece.split(|c: char| !c.is_alphanumeric() && c != '_') {
                match word {
                    "" => {}
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    _ => path.push(word.to_owned()),
                }
            }
            if piece.ends_with('{') {
                stems.push(path.clone());
                continue;
            }
            stems.pop_if(|_| piece.ends_with('}'));
            paths.push(std::mem::replace(&mut path, stems.last().cloned().unwrap_or_default()));
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

#[test]
fn a_module_uses_only_those_above_it() {
    let page = std::fs::read_to_string(root().join("docs/internals/architecture.md")).unwrap();
    let order: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let mut wrong = Vec::new();
    for file in rust_files(&root().join("src")) {
        let top = module_of(&file).remove(0);
        if top == "lib" || top == "main" {
            continue;
        }
        let rank = order
            .iter()
            .position(|name| *name == top)
            .unwrap_or_else(|| panic!("`{top}` is not in the table"));
        let below =
            used_paths(&file).into_iter().filter(|used| order[rank + 1..].contains(&&*used[0]));
        wrong.extend(below.map(|used| format!("{} uses {}", file.display(), used.join("::"))));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Folders whose parts may use each other in a circle.
const CIRCULAR: &[&str] = &[
    // Expressions nest, so the file for each kind of expression leads back to all the others.
    "elaborate/terms",
];

/// A folder counts as one with all that is in it. Any file may use the `mod.rs` above it.
#[test]
fn the_parts_of_a_folder_form_no_circle() {
    let mut uses = BTreeSet::new();
    for file in rust_files(&root().join("src")) {
        let module = module_of(&file);
        for path in used_paths(&file) {
            if let Some(fork) = module.iter().zip(&path).position(|(own, used)| own != used) {
                uses.insert([&module, &path].map(|path| path[..=fork].join("/")));
            }
        }
    }
    uses.retain(|[user, _]| !CIRCULAR.iter().any(|it| user.starts_with(&format!("{it}/"))));
    let names = Vec::from_iter(BTreeSet::from_iter(uses.iter().flatten()));
    let node = |name| names.binary_search(&name).unwrap() as u32;
    let graph = DiGraph::<(), ()>::from_edges(uses.iter().map(|[a, b]| (node(a), node(b))));
    let circles = kosaraju_scc(&graph).into_iter().filter(|group| group.len() > 1);
    let circles: Vec<Vec<_>> =
        circles.map(|group| group.iter().map(|node| names[node.index()]).collect()).collect();
    assert!(circles.is_empty(), "these use each other: {circles:#?}");
}

#[test]
fn the_front_ends_use_only_the_api() {
    for file in ["src/cli", "src/lsp"].iter().flat_map(|folder| rust_files(&root().join(folder))) {
        let tops = used_paths(&file).into_iter().map(|mut path| path.remove(0));
        let others = tops.filter(|top| !matches!(&**top, "api" | "cli" | "lsp"));
        assert_eq!(Vec::from_iter(others), [""; 0], "{}", file.display());
    }
}

/// Public items are at the crate's root, or in one of its public modules.
#[test]
fn the_bindings_use_only_public_items() {
    for own in ["python", "web"] {
        for file in rust_files(&root().join("src").join(own)) {
            let tops = used_paths(&file).into_iter().map(|mut path| path.remove(0));
            let is_module = |top: &String| root().join("src").join(top).is_dir() || top == "spec";
            let others = tops.filter(|top| top != own && is_module(top));
            assert_eq!(Vec::from_iter(others), [""; 0], "{}", file.display());
        }
    }
}
