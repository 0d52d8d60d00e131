//! A hash that stands in for its value, so that a collision would show.

use std::hash::{BuildHasher, Hash};

/// It has 64 bits on every machine, whereas the Fx hash has only as many as a pointer.
pub fn fingerprint(value: impl Hash) -> u64 {
    match usize::BITS {
        64 => rustc_hash::FxBuildHasher.hash_one(value),
        _ => std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one(value),
    }
}
