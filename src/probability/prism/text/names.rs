//! The one place where a user's name becomes a PRISM identifier.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::base::fingerprint::fingerprint;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer names are cut, and told apart by a number.
const LONGEST: usize = 60;

/// What PRISM or Storm reserves, or reads as a function, and the faithful model's action.
const RESERVED: &str = "A C E F G I P R S U W X T LRA MP HOA Pmax Pmin Pmaxmax Pmaxmin Pminmax Pminmin Rmax Rmin \
    Rmaxmax Rmaxmin Rminmax Rminmin atLeastOneOf atMostOneOf exactlyOneOf bool ceil clock const ctmc ctmdp double dtmc \
    endinit endinvariant endobservables endplayer endrewards endsystem false filter floor formula func global init int \
    invariant label log ma max maxmax maxmin mdp min minmax minmin mod module multi nondeterministic observable \
    observables player pomdp popta pow prob probabilistic pta quantile rate rewards round smg stochastic system true step";

/// Hands out identifiers that differ from each other and from every keyword.
#[derive(Default)]
pub struct Names {
    /// How often each stem has been asked for, by its hash, since there can be millions. Two stems
    /// with one hash would only get a number that they do not need.
    taken: FxHashMap<u64, u32>,
}

impl Names {
    /// `prefix` is a fixed word that starts no keyword when followed by `_`.
    pub fn fresh(&mut self, prefix: &str, name: &str) -> String {
        let mut stem = String::with_capacity(LONGEST + 20);
        stem.extend([prefix, "_"]);
        let plain = if name.is_ascii() {
            Cow::Borrowed(name)
        } else {
            name.nfd().filter(|&each| !is_combining_mark(each)).collect()
        };
        for character in plain.chars() {
            match character {
                _ if stem.len() >= LONGEST => break,
                _ if character.is_ascii_alphanumeric() => stem.push(character),
                _ if character.is_alphanumeric() => stem += &format!("u{:x}", character as u32),
                _ if stem.ends_with('_') => {}
                _ => stem.push('_'),
            }
        }
        stem.truncate(stem.trim_end_matches('_').len().max(prefix.len() + 1));
        // Storm ends an expression at this word, even in the middle of a name.
        self.unique(if stem.contains("endmodule") {
            stem.replace("endmodule", "end_module")
        } else {
            stem
        })
    }

    /// A `--param` constant keeps its own name where the checkers allow that.
    pub fn parameter(&mut self, name: &str) -> String {
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
        let is_reserved = RESERVED.split_whitespace().any(|word| word == name)
            || name.contains("endmodule")
            || name.contains("__");
        if is_identifier && !is_reserved {
            self.unique(name.to_owned())
        } else {
            self.fresh("param", name)
        }
    }

    /// For the generator's own words, which a parameter may have taken. No stem has a double
    /// underscore, so a numbered name is always new.
    pub fn unique(&mut self, mut stem: String) -> String {
        let uses = self.taken.entry(fingerprint(&stem)).or_default();
        *uses += 1;
        if *uses > 1 {
            _ = write!(stem, "__{uses}");
        }
        stem
    }
}
