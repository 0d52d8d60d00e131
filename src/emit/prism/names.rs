//! The one place where a user's name becomes a PRISM identifier.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer names are cut, and told apart by a number.
const LONGEST: usize = 60;

/// What PRISM or Storm reserves, or reads as a function.
const RESERVED: &str = "A C E F G I P R S U W X T LRA MP HOA Pmax Pmin Pmaxmax Pmaxmin Pminmax Pminmin Rmax Rmin \
    Rmaxmax Rmaxmin Rminmax Rminmin atLeastOneOf atMostOneOf exactlyOneOf bool ceil clock const ctmc ctmdp double dtmc \
    endinit endinvariant endobservables endplayer endrewards endsystem false filter floor formula func global init int \
    invariant label log ma max maxmax maxmin mdp min minmax minmin mod module multi nondeterministic observable \
    observables player pomdp popta pow prob probabilistic pta quantile rate rewards round smg stochastic system true";

/// Hands out identifiers that differ from each other and from every keyword.
#[derive(Default)]
pub struct Names {
    /// How often each stem has been asked for.
    taken: FxHashMap<String, u32>,
}

impl Names {
    /// `prefix` is a fixed word that starts no keyword when followed by `_`.
    pub fn fresh(&mut self, prefix: &str, name: &str) -> String {
        let mut stem = format!("{prefix}_");
        for character in name.nfd().filter(|&each| !is_combining_mark(each)) {
            match character {
                _ if stem.len() >= LONGEST => break,
                _ if character.is_ascii_alphanumeric() => stem.push(character),
                _ if character.is_alphanumeric() => stem += &format!("u{:x}", character as u32),
                _ if stem.ends_with('_') => {}
                _ => stem.push('_'),
            }
        }
        stem.truncate(stem.trim_end_matches('_').len().max(prefix.len() + 1));
        self.unique(stem)
    }

    /// A `--param` constant keeps its own name where the checkers allow that.
    pub fn parameter(&mut self, name: &str) -> String {
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
        let is_reserved =
            RESERVED.split_whitespace().any(|word| word == name) || name.starts_with("endmodule");
        if is_identifier && !is_reserved {
            self.unique(name.to_owned())
        } else {
            self.fresh("param", name)
        }
    }

    /// For the generator's own words, which a parameter may have taken.
    pub fn unique(&mut self, stem: String) -> String {
        let uses = self.taken.entry(stem.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => stem,
            nth => self.unique(format!("{stem}_{nth}")),
        }
    }
}
