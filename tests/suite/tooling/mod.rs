//! Tests of tooling.
