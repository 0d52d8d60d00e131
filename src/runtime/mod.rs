//! Runs a monitor configuration over records.
