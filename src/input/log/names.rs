//! Matches the names in a log to the fields that are wanted.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub field: usize,
    /// A name that is spelt exactly like the field wins over one in another case.
    pub is_exact: bool,
}

pub struct Names {
    exact: FxHashMap<String, usize>,
    /// `None` where two wanted fields differ only in case.
    folded: FxHashMap<String, Option<usize>>,
    /// The `user` of a wanted `user.id`, folded.
    parents: FxHashSet<String>,
}

impl Names {
    pub fn new(fields: &[String]) -> Names {
        let (mut folded, mut parents) = (FxHashMap::default(), FxHashSet::default());
        for (field, name) in fields.iter().enumerate() {
            folded.entry(fold(name)).and_modify(|other| *other = None).or_insert(Some(field));
            let dots = name.match_indices('.').take(super::MAX_NESTING);
            parents.extend(dots.map(|(dot, _)| fold(&name[..dot])));
        }
        Names { exact: fields.iter().cloned().zip(0..).collect(), folded, parents }
    }

    pub fn find(&self, name: &str) -> Option<Match> {
        if let Some(&field) = self.exact.get(name) {
            return Some(Match { field, is_exact: true });
        }
        let is_folded =
            name.bytes().all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase());
        let found = if is_folded { self.folded.get(name) } else { self.folded.get(&fold(name)) };
        Some(Match { field: (*found?)?, is_exact: false })
    }

    /// Whether a wanted field lies inside an object of this name.
    pub fn is_parent(&self, name: &str) -> bool {
        !self.parents.is_empty() && self.parents.contains(&fold(name))
    }
}

fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}
